package store

import "strings"

// A topic is something that a reader can watch for changes. Each session's name is one, and
// stands for its events. These are the others, and no session can have their names.
const (
	// TopicAny changes whenever anything does that a person could see.
	TopicAny       = ""
	TopicReviews   = "/reviews"
	TopicSchedules = "/schedules"
	TopicTasks     = "/tasks"
	TopicTokens    = "/tokens"
	TopicOutbox    = "/outbox"
)

// Topics yields the topics that the changes touch. It may yield one more than once.
func (c *Changes) Topics(yield func(string) bool) {
	for _, event := range c.Events {
		if !yield(event.Session) {
			return
		}
	}
	for _, topic := range []struct {
		name    string
		changed bool
	}{
		{TopicAny, len(c.Events)+len(c.Reviews)+len(c.Schedules)+len(c.Tasks)+len(c.Dismissals) > 0 || c.touchShared() || c.Tx != nil && c.Tx.written},
		{TopicReviews, len(c.Reviews) > 0},
		{TopicSchedules, len(c.Schedules) > 0},
		{TopicTasks, len(c.Tasks) > 0},
		{TopicTokens, len(c.Tokens) > 0},
		{TopicOutbox, len(c.Outbox) > 0},
	} {
		if topic.changed && !yield(topic.name) {
			return
		}
	}
}

// IsFeatureTopic reports whether a topic is neither a session's nor [TopicAny].
func IsFeatureTopic(topic string) bool { return strings.HasPrefix(topic, "/") }

func (c *Changes) featureTopics() (topics []string) {
	for topic := range c.Topics {
		if IsFeatureTopic(topic) {
			topics = append(topics, topic)
		}
	}
	return topics
}

func (c *Changes) touchShared() bool {
	return len(c.Holds)+len(c.Tokens)+len(c.Standings) > 0 || c.Settings != nil
}
