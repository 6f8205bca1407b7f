package api

func (s *server) addTrailRoutes() {}
