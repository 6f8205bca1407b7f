package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

const methodSetModel = "session/set_model"

type setModelRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	ModelID   string        `json:"modelId"`
}

// configOptions stay encoded, so that one of an unknown type spoils no other.
type configOptions []json.RawMessage

func (options configOptions) model() *sdk.SessionConfigOptionSelect {
	var byID *sdk.SessionConfigOptionSelect
	for _, raw := range options {
		var option sdk.SessionConfigOption
		if json.Unmarshal(raw, &option) != nil || option.Select == nil {
			continue
		}
		if category := option.Select.Category; category != nil && *category == sdk.SessionConfigOptionCategoryModel {
			return option.Select
		}
		if option.Select.Id == "model" {
			byID = option.Select
		}
	}
	return byID
}

func (c *conn) setModel(s session, model string) error {
	switch option := s.ConfigOptions.model(); {
	case option != nil:
		return c.setModelOption(s.ID, option, modelValue(option.Options, model))
	case s.Models == nil:
		return errors.New("this agent offers no choice of model over ACP; name the model in its command instead")
	case s.Models.Current == model:
		return nil
	default:
		return c.request(methodSetModel, setModelRequest{SessionID: s.ID, ModelID: model}, nil)
	}
}

func (c *conn) setModelOption(id sdk.SessionId, option *sdk.SessionConfigOptionSelect, value sdk.SessionConfigValueId) error {
	if option.CurrentValue == value {
		return nil
	}
	var after session
	choice := sdk.SetSessionConfigOptionValueId{SessionId: id, ConfigId: option.Id, Value: value}
	if err := c.request(sdk.AgentMethodSessionSetConfigOption, choice, &after); err != nil {
		return err
	}
	// A new value that is not ours is what the agent resolved an alias to.
	if now := after.ConfigOptions.model(); now != nil && now.CurrentValue == option.CurrentValue {
		return fmt.Errorf("the agent kept %q; choose one of the models that it lists", now.CurrentValue)
	}
	return nil
}

// modelValue lets a model be given by its display name. One that is not listed
// is for the agent to judge.
func modelValue(options sdk.SessionConfigSelectOptions, model string) sdk.SessionConfigValueId {
	var listed []sdk.SessionConfigSelectOption
	if options.Ungrouped != nil {
		listed = *options.Ungrouped
	}
	if options.Grouped != nil {
		for _, group := range *options.Grouped {
			listed = append(listed, group.Options...)
		}
	}
	value := sdk.SessionConfigValueId(model)
	for _, option := range listed {
		if string(option.Value) == model {
			return option.Value
		}
		if strings.EqualFold(option.Name, model) {
			value = option.Value
		}
	}
	return value
}
