package api

func (s *server) addScheduleRoutes() {}
