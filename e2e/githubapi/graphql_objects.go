package githubapi

import (
	"fmt"
	"strconv"
	"sync"
)

func unknown(what any) refusal {
	return refusal{"NOT_FOUND", fmt.Sprintf("Could not resolve to a node with '%v'.", what)}
}

func (s *Server) queryRoot() object {
	return object{
		"__typename": "Query",
		"repository": func(named object) any {
			if named["owner"] != Owner || named["name"] != Name {
				return unknown(named["name"])
			}
			return object{"__typename": "Repository", "pullRequest": func(arguments object) any {
				number, _ := strconv.Atoi(fmt.Sprint(arguments["number"]))
				if pull := s.pull(Owner, Name, number); pull != nil {
					return pull.object()
				}
				return unknown(number)
			}}
		},
		"node": func(arguments object) any {
			if pull, thread := s.thread(fmt.Sprint(arguments["id"])); thread != nil {
				return pull.threadObject(thread, pull.Head)
			}
			return unknown(arguments["id"])
		},
	}
}

func (s *Server) mutationRoot() object {
	input := func(arguments object, name string) string { return fmt.Sprint(arguments["input"].(object)[name]) }
	return object{
		"__typename": "Mutation",
		string(Resolve): func(arguments object) any {
			id := input(arguments, "threadId")
			pull, thread := s.thread(id)
			if thread == nil {
				return unknown(id)
			}
			thread.Resolved = true
			return object{"__typename": "ResolveReviewThreadPayload", "thread": pull.threadObject(thread, pull.Head)}
		},
		string(MarkReady): func(arguments object) any {
			id := input(arguments, "pullRequestId")
			for _, pull := range s.pulls {
				if pull.nodeID() == id {
					pull.proposal.Draft = false
					return object{"__typename": "MarkPullRequestReadyForReviewPayload", "pullRequest": pull.object()}
				}
			}
			return unknown(id)
		},
	}
}

func (p *Pull) object() object {
	head := sync.OnceValue(p.Head)
	return object{
		"__typename": "PullRequest", "id": p.nodeID(), "isDraft": p.proposal.Draft,
		"reviewThreads": connection("PullRequestReviewThread", p.threads, func(thread *Thread) object {
			return p.threadObject(thread, head)
		}),
		"reviews": connection("PullRequestReview", p.reviews, func(review Review) object {
			return object{"__typename": "PullRequestReview", "body": review.Body, "viewerDidAuthor": p.s.isViewer(review.Author)}
		}),
	}
}

// threadObject asks for the head only if a field needs it, since that takes a process.
func (p *Pull) threadObject(thread *Thread, head func() string) object {
	return object{
		"__typename": "PullRequestReviewThread", "id": thread.ID, "isResolved": thread.Resolved, "path": thread.File,
		"originalLine": lineOrNull(thread.Line),
		"line": func(object) any {
			line, _ := p.follow(thread, head())
			return lineOrNull(line)
		},
		"isOutdated": func(object) any {
			_, current := p.follow(thread, head())
			return !current
		},
		"comments": connection("PullRequestReviewComment", thread.Comments, p.s.commentObject),
	}
}

func lineOrNull(line int) any {
	if line == 0 {
		return nil
	}
	return line
}

func (s *Server) commentObject(comment Comment) object {
	described := object{
		"__typename": "PullRequestReviewComment", "fullDatabaseId": strconv.Itoa(comment.id), "body": comment.Body,
		"state": "SUBMITTED", "viewerDidAuthor": s.isViewer(comment.Author), "author": nil,
	}
	if comment.Pending {
		described["state"] = "PENDING"
	}
	if author := comment.Author; author.Bot {
		described["author"] = object{"__typename": "Bot", "login": author.Login}
	} else if author.Login != "" {
		described["author"] = object{"__typename": "User", "login": author.Login}
	}
	return described
}
