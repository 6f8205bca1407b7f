package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/version"
)

func TestEveryRouteRefusesWhatItDoesNotKnow(t *testing.T) {
	withRig(t, func(r *rig) {
		fill := strings.NewReplacer("{id}", "m-mine", "{name}", "mine")
		for pattern := range r.handler.(guardedMux).server.doors {
			route := fill.Replace(pattern)
			for want, request := range map[string][2]string{
				"query.novel: unknown query parameter": {route + "?novel=1", ""},
				"body.novel: unexpected property":      {route, `{"novel": 1}`},
			} {
				problem := decode[drover.Problem](r, r.wants(http.StatusUnprocessableEntity, owner(), request[0], request[1]))
				if !strings.Contains(problem.Detail, want) {
					r.Errorf("%s: %q lacks %q", request[0], problem.Detail, want)
				}
			}
		}
		if !decode[drover.Message](r, r.wants(http.StatusOK, owner(), "GET /v1/messages/m-mine", "")).Open() {
			r.Error("a refused request ended the message")
		}
		r.wants(http.StatusOK, owner(), "POST /v1/messages/m-mine/cancel", "{}")
	})
}

func TestOnlyKnownCallersLearnTheVersion(t *testing.T) {
	withRig(t, func(r *rig) {
		for _, c := range []struct {
			status      int
			who         caller
			route, want string
		}{
			{http.StatusOK, owner(), "GET /v1/status", version.String()},
			{http.StatusOK, owner(), "GET /v1/events?follow=false", version.String()},
			{http.StatusNotFound, owner(), "GET /v1/novel", version.String()},
			{http.StatusUnprocessableEntity, owner(), "GET /v1/status?novel=1", version.String()},
			{http.StatusUnauthorized, caller{}, "GET /v1/status", ""},
		} {
			if got := r.wants(c.status, c.who, c.route, "").Header().Get(version.Header); got != c.want {
				r.Errorf("%s: version %q, want %q", c.route, got, c.want)
			}
		}
	})
}
