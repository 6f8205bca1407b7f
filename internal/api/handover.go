package api

func (s *server) addHandoverRoutes() {}
