package githubapi

import (
	"cmp"
	"hash/crc32"
	"net/http"
)

// restLogin tells a bot from a person of the same name.
func (u User) restLogin() string {
	if u.Bot {
		return u.Login + "[bot]"
	}
	return cmp.Or(u.Login, "ghost")
}

func (u User) id() int { return int(crc32.ChecksumIEEE([]byte(u.restLogin())) >> 1) }

func (u User) typeName() string {
	if u.Bot {
		return "Bot"
	}
	return "User"
}

func restUser(u User) object {
	return object{"id": u.id(), "login": u.restLogin(), "type": u.typeName()}
}

func (s *Server) describe(h *hosted) object {
	return object{"id": h.id, "name": h.name, "full_name": h.owner + "/" + h.name, "clone_url": s.cloneURL(h), "default_branch": defaultBranch}
}

func (s *Server) getRepository(*http.Request) reply {
	described := s.describe(s.hosted[Owner])
	// An app is shown to have no rights, whatever it may do.
	described["permissions"] = object{"push": s.writes(s.viewer), "pull": !s.viewer.Bot}
	return found(described)
}

func (s *Server) postFork(*http.Request) reply {
	if s.viewer.Bot {
		return problem(http.StatusForbidden, "Resource not accessible by integration")
	}
	fork := s.hosted[s.viewer.Login]
	if fork == nil {
		fork = s.fork(s.viewer.Login, Name)
		fork.unready = 2
	}
	return reply{status: http.StatusAccepted, body: s.describe(fork)}
}

func (s *Server) getBranch(r *http.Request) reply {
	h := s.find(r.PathValue("owner"), r.PathValue("repo"))
	if h == nil {
		return notFound()
	}
	commit := s.branches(h)[r.PathValue("branch")]
	if h.unready > 0 || commit == "" {
		h.unready = max(h.unready-1, 0)
		return notFound()
	}
	return found(object{"name": r.PathValue("branch"), "commit": object{"sha": commit}})
}

func (s *Server) getRules(r *http.Request) reply {
	var rules []object
	if protection := s.protections[r.PathValue("branch")]; protection != nil && len(protection.Methods) > 0 {
		rules = append(rules, object{"type": "pull_request", "parameters": object{"allowed_merge_methods": protection.Methods}})
	}
	return s.page(r, rules)
}

func (s *Server) getPermission(r *http.Request) reply {
	if !s.mayPush(s.hosted[Owner]) {
		return problem(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	role, known := s.access[r.PathValue("username")]
	if !known {
		return notFound()
	}
	// Anyone may read a public repository, and the permission knows only the older roles.
	role = cmp.Or(role, Read)
	permission := cmp.Or(map[Access]Access{Triage: Read, Maintain: Write}[role], role)
	return found(object{"permission": permission, "role_name": role})
}
