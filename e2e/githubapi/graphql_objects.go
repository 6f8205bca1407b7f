package githubapi

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"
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
			return s.repositoryObject()
		},
		// An app is shown as a user here, with its suffix.
		"viewer": object{"__typename": "User", "login": s.viewer.restLogin(), "databaseId": s.viewer.id()},
		"node": func(arguments object) any {
			if pull, thread := s.thread(fmt.Sprint(arguments["id"])); thread != nil {
				return pull.threadObject(thread, pull.tip)
			}
			return unknown(arguments["id"])
		},
	}
}

func (s *Server) repositoryObject() object {
	numbered := func(isPull bool, describe func(*Issue) object) resolver {
		return func(arguments object) any {
			number, _ := strconv.Atoi(fmt.Sprint(arguments["number"]))
			if issue := s.issue(number); issue != nil && isPull == (issue.pull != nil) {
				return describe(issue)
			}
			return unknown(number)
		}
	}
	allows := func(method string) bool { return !slices.Contains(s.settings.Forbidden, method) }
	return object{
		"__typename":         "Repository",
		"mergeCommitAllowed": allows("merge"), "squashMergeAllowed": allows("squash"), "rebaseMergeAllowed": allows("rebase"),
		"pullRequest": numbered(true, func(issue *Issue) object { return issue.pull.object() }),
		"issue": numbered(false, func(issue *Issue) object {
			return object{"__typename": "Issue", "userContentEdits": connection("UserContentEdit", issue.edits, func(edit object) object { return edit })}
		}),
	}
}

func editObject(by User, at time.Time) object {
	return object{"__typename": "UserContentEdit", "editor": actorObject(by), "editedAt": at}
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
			return object{"__typename": "ResolveReviewThreadPayload", "thread": pull.threadObject(thread, pull.tip)}
		},
		string(MarkReady): func(arguments object) any {
			id := input(arguments, "pullRequestId")
			for _, pull := range s.pulls {
				if pull.nodeID() == id {
					pull.draft = false
					pull.touch()
					return object{"__typename": "MarkPullRequestReadyForReviewPayload", "pullRequest": pull.object()}
				}
			}
			return unknown(id)
		},
	}
}

func (p *Pull) object() object {
	head, standing := sync.OnceValue(p.tip), sync.OnceValue(p.standing)
	base := object{"__typename": "Ref", "refUpdateRule": nil}
	if rules := p.s.protections[p.baseBranch]; rules != nil {
		base["refUpdateRule"] = object{"__typename": "RefUpdateRule", "requiresLinearHistory": rules.LinearHistory}
	}
	return object{
		"__typename": "PullRequest", "id": p.nodeID(), "isDraft": p.draft,
		"repository": p.s.repositoryObject(), "baseRef": base, "isMergeQueueEnabled": p.protection().MergeQueue,
		"headRefOid": func(object) any { return head() },
		"reviewThreads": connection("PullRequestReviewThread", p.threads, func(thread *Thread) object {
			return p.threadObject(thread, head)
		}),
		"reviews": connection("PullRequestReview", p.reviews, p.s.reviewObject),
		"comments": connection("IssueComment", p.conversation.Comments, func(comment Comment) object {
			return p.s.postObject("IssueComment", comment)
		}),
		"mergeable":        func(object) any { return standing().Mergeable },
		"mergeStateStatus": func(object) any { return standing().State },
		"reviewDecision":   func(object) any { return orNull(standing().Decision) },
		"latestOpinionatedReviews": func(arguments object) any {
			return connection("PullRequestReview", p.opinions(arguments["writersOnly"] == true), p.s.reviewObject)(arguments)
		},
	}
}

// opinions has each person's latest approval or request for changes.
func (p *Pull) opinions(writersOnly bool) (latest []Review) {
	for _, review := range p.reviews {
		if (review.Event == "APPROVE" || review.Event == "REQUEST_CHANGES") && (p.s.writes(review.Author) || !writersOnly) {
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
	described["authorCanPushToRepository"] = s.writes(review.Author)
	if described["state"] = reviewState(review.Event); review.Dismissed {
		described["state"] = "DISMISSED"
	}
	return described
}

func (s *Server) commentObject(comment Comment) object {
	described := s.postObject("PullRequestReviewComment", comment)
	described["pullRequestReview"] = s.reviewObject(Review{Author: comment.Author, Event: "COMMENT"})
	if described["state"] = "SUBMITTED"; comment.Pending {
		described["state"] = "PENDING"
	}
	return described
}

func (s *Server) postObject(typeName string, comment Comment) object {
	return object{
		"__typename": typeName, "id": nodeID(typeName, comment.id), "fullDatabaseId": strconv.Itoa(comment.id),
		"body": comment.Body, "isMinimized": comment.Hidden, "viewerDidAuthor": s.isViewer(comment.Author), "author": actorObject(comment.Author),
	}
}

func nodeID(typeName string, id int) string { return fmt.Sprint(typeName, "_", id) }

func actorObject(user User) any {
	if user.Login == "" {
		return nil
	}
	return object{"__typename": user.typeName(), "login": user.Login}
}
