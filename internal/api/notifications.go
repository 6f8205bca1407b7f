package api

func (s *server) addNotificationRoutes() {}
