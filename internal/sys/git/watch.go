package git

import (
	"context"
	"time"
)

const (
	// commandLimit ends a command that hangs, on a remote or in a filter.
	commandLimit = 30 * time.Minute
	// answerLimit is for a question to a remote, which moves no objects.
	answerLimit = 5 * time.Minute
)

// A Watcher is told of each step that depends on a remote, in words such as "pushing to
// origin". The step runs under the context that it returns, and then calls done.
type Watcher func(ctx context.Context, doing string) (_ context.Context, done func())

type watcherKey struct{}

// Watch returns a context under which w is told of every step that depends on a remote.
// Such a step may be deep inside any operation, as in a partial clone.
func Watch(ctx context.Context, w Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, w)
}

// Hurry returns a context under which remotes get little time, for tidying that somebody waits on.
func Hurry(ctx context.Context) context.Context {
	return Watch(ctx, func(ctx context.Context, _ string) (context.Context, func()) {
		return context.WithTimeoutCause(ctx, 30*time.Second, errTooSlow)
	})
}

// reach begins such a step. Those inside it are part of it, and are not told.
func reach(ctx context.Context, doing string) (_ context.Context, done func()) {
	w, _ := ctx.Value(watcherKey{}).(Watcher)
	if w == nil {
		return ctx, func() {}
	}
	return w(Watch(ctx, nil), redact(doing))
}
