package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// usualLoginPatience is enough to refresh a token. A login that takes longer waits for a person.
const usualLoginPatience = 20 * time.Second

// authMethods are the ids that authenticate takes. A terminal's method is for a person.
func authMethods(hello sdk.InitializeResponse) (ids []string) {
	for _, method := range hello.AuthMethods {
		if method.Agent != nil {
			ids = append(ids, string(method.Agent.Id))
		}
	}
	return ids
}

// chooseAuthMethod never guesses among several, since the choice may decide who pays.
func chooseAuthMethod(hello sdk.InitializeResponse, configured string) (string, error) {
	offered := authMethods(hello)
	var preferred string
	_ = json.Unmarshal(hello.Meta["defaultAuthMethodId"], &preferred) // Few agents name one.
	switch wanted := cmp.Or(configured, preferred); {
	case slices.Contains(offered, wanted):
		return wanted, nil
	case len(offered) == 0:
		return "", nil
	case len(offered) == 1 && configured == "":
		return offered[0], nil
	}
	return "", fmt.Errorf("set auth_method in the agent's table to one of %s", strings.Join(offered, ", "))
}

// logIn answers an agent's refusal to open a session. It returns nil if that is worth another try.
func (c *conn) logIn(a Adapter, hello sdk.InitializeResponse, refusal *agent.StartError) error {
	notSignedIn := func(why string) error { return agent.Refuse(drover.RejectedNotSignedIn, why) }
	// A preset uses the login that it finds, and a call would overwrite the person's choice of one.
	if a.Preset != "" {
		return refusal
	}
	method, err := chooseAuthMethod(hello, a.AuthMethod)
	if err != nil {
		return notSignedIn(fmt.Sprintf("%v, since %s", err, refusal.Detail))
	} else if method == "" {
		return refusal
	}
	impatient := time.AfterFunc(cmp.Or(a.loginPatience, usualLoginPatience), c.process.End)
	err = c.request(sdk.AgentMethodAuthenticate, sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(method)}, nil)
	if !impatient.Stop() {
		return notSignedIn(fmt.Sprintf("its login %q did not end, and may wait for a person", method))
	}
	if failure, ok := errors.AsType[*sdk.RequestError](err); ok {
		return notSignedIn(fmt.Sprintf("its login %q failed: %s", method, errorText(failure)))
	}
	return err
}
