package githubapi

import (
	"cmp"
	"fmt"
	"slices"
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
		"reviews": connection("PullRequestReview", p.reviews, p.s.reviewObject),
		"comments": connection("IssueComment", p.conversation.Comments, func(comment Comment) object {
			return p.s.postObject("IssueComment", comment)
		}),
		"mergeable": cmp.Or(p.merge.Mergeable, "MERGEABLE"), "mergeStateStatus": cmp.Or(p.merge.State, "CLEAN"),
		"reviewDecision": orNull(p.merge.Decision),
		"latestOpinionatedReviews": func(arguments object) any {
			return connection("PullRequestReview", p.opinions(arguments["writersOnly"] == true), p.s.reviewObject)(arguments)
		},
	}
}

// opinions has each person's latest approval or request for changes.
func (p *Pull) opinions(writersOnly bool) (latest []Review) {
	for _, review := range p.reviews {
		writes := slices.Contains([]Access{Write, Maintain, Admin}, review.Author.Access)
		if (review.Event == "APPROVE" || review.Event == "REQUEST_CHANGES") && (writes || !writersOnly) {
			latest = append(slices.DeleteFunc(latest, func(earlier Review) bool { return earlier.Author == review.Author }), review)
		}
	}
	return latest
}

// threadObject asks for the head only if a field needs it, since that takes a process.
func (p *Pull) threadObject(thread *Thread, head func() string) object {
	return object{
		"__typename": "PullRequestReviewThread", "id": thread.ID, "isResolved": thread.Resolved, "path": thread.File,
		"originalLine": orNull(thread.Line),
		"line": func(object) any {
			line, _ := p.follow(thread, head())
			return orNull(line)
		},
		"isOutdated": func(object) any {
			_, current := p.follow(thread, head())
			return !current
		},
		"comments": connection("PullRequestReviewComment", thread.Comments, p.s.commentObject),
	}
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func (s *Server) reviewObject(review Review) object {
	described := s.postObject("PullRequestReview", Comment{Author: review.Author, Body: review.Body, id: review.id})
	if described["state"] = reviewState(review.Event); review.Dismissed {
		described["state"] = "DISMISSED"
	}
	return described
}

func (s *Server) commentObject(comment Comment) object {
	described := s.postObject("PullRequestReviewComment", comment)
	if described["state"] = "SUBMITTED"; comment.Pending {
		described["state"] = "PENDING"
	}
	return described
}

func (s *Server) postObject(typeName string, comment Comment) object {
	described := object{
		"__typename": typeName, "id": fmt.Sprint(typeName, "_", comment.id), "fullDatabaseId": strconv.Itoa(comment.id),
		"body": comment.Body, "isMinimized": comment.Hidden, "viewerDidAuthor": s.isViewer(comment.Author), "author": nil,
	}
	if author := comment.Author; author.Bot {
		described["author"] = object{"__typename": "Bot", "login": author.Login}
	} else if author.Login != "" {
		described["author"] = object{"__typename": "User", "login": author.Login}
	}
	return described
}
