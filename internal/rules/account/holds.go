package account

import (
	"maps"
	"time"
)

// Holds are all the holds of one account. The zero value has none. The methods never write to the map,
// because copies share it.
type Holds struct {
	// Hold covers every model.
	Hold
	// Models has the holds that cover a single model, keyed by the name that work asks for. Only the
	// provider knows which names mean the same model, so each name gets its own hold when it is refused.
	Models map[string]Hold `json:"models,omitempty"`
}

// Any reports whether the account or one of its models has a hold.
func (h Holds) Any() bool { return h.Placed() || len(h.Models) > 0 }

// On returns the strictest hold that covers a model.
func (h Holds) On(model string) Hold { return h.Extend(h.Models[model]) }

// With adds a hold on one model, or on all if model is "".
func (h Holds) With(model string, hold Hold) Holds {
	if model == "" {
		h.Hold = h.Extend(hold)
		return h
	}
	hold.Label += " on " + model
	models := map[string]Hold{}
	maps.Copy(models, h.Models)
	models[model] = models[model].Extend(hold)
	return Holds{h.Hold, models}
}

// Change applies a function to every hold. One that it returns as zero is lifted.
func (h Holds) Change(change func(Hold) Hold) Holds {
	return h.change(func(string) bool { return true }, change)
}

// ChangeOn is Change for the holds that cover a model.
func (h Holds) ChangeOn(model string, change func(Hold) Hold) Holds {
	return h.change(func(name string) bool { return name == model }, change)
}

func (h Holds) change(covers func(model string) bool, change func(Hold) Hold) Holds {
	changed := Holds{Hold: change(h.Hold), Models: maps.Clone(h.Models)}
	for model, hold := range h.Models {
		if covers(model) {
			changed.Models[model] = change(hold)
		}
	}
	maps.DeleteFunc(changed.Models, func(_ string, hold Hold) bool { return !hold.Placed() })
	return changed
}

// NextTry returns the first time after now at which a hold lets a turn try, or zero.
func (h Holds) NextTry(now time.Time) (next time.Time) {
	consider := func(hold Hold) {
		if hold.Until.After(now) && (next.IsZero() || hold.Until.Before(next)) {
			next = hold.Until
		}
	}
	consider(h.Hold)
	for _, hold := range h.Models {
		consider(hold)
	}
	return next
}

// Equal compares times as instants.
func (h Holds) Equal(other Holds) bool {
	return h.Hold.Equal(other.Hold) && maps.EqualFunc(h.Models, other.Models, Hold.Equal)
}
