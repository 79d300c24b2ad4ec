package sandbox

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"splitter/internal/sandbox/wire"
	"splitter/internal/stack"
)

// The quotas of F54 that bear on a request, and that the API model does not state.
const (
	maxTemplateBody = 51200
	maxTemplateURL  = 1_000_000
)

// namePattern is for a new stack. The API model leaves that open, since the same field takes an ARN.
var namePattern = lazyPattern(`^[a-zA-Z][-a-zA-Z0-9]{0,127}$`)

// request is what a caller asks a stack to become.
type request struct {
	Template         string
	PreviousTemplate bool
	Parameters       map[string]string
	// Previous names the parameters sent with UsePreviousValue.
	Previous []string
	// Settings that are nil or empty were left out; empty lists and maps were sent empty (F47).
	Settings stack.Settings
	Imports  []requestedImport

	// direct is true outside a change set, where a transform needs CAPABILITY_AUTO_EXPAND.
	direct bool
	// trusted gets whatever capabilities the template needs.
	trusted bool
	// nestedPreview is for a nested stack's change set, whose parameters may not be known yet.
	nestedPreview bool
}

type requestedImport struct {
	LogicalID, Type string
	Identifier      map[string]string
}

// lazyPattern keeps a counted repetition, which is slow to compile, from delaying the start of every command.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func violates(field, value string, pattern *regexp.Regexp) error {
	return invalid("1 validation error detected: Value '%s' at '%s' failed to satisfy constraint: "+
		"Member must satisfy regular expression pattern: %s", value, field, pattern)
}

func tooLong(field string, limit int) error {
	return invalid("1 validation error detected: Value at '%s' failed to satisfy constraint: "+
		"Member must have length less than or equal to %d", field, limit)
}

func (r *Region) readRequest(in wire.Form) (request, error) {
	req := request{PreviousTemplate: in.Bool("UsePreviousTemplate"), Parameters: map[string]string{}, Settings: readSettings(in)}
	for _, p := range in.Structures("Parameters", "ParameterKey") {
		key := p.Get("ParameterKey")
		switch {
		case !p.Bool("UsePreviousValue"):
			req.Parameters[key] = p.Get("ParameterValue")
		case p.Get("ParameterValue") != "":
			return req, invalid("Invalid input for parameter key %s. "+
				"Cannot specify usePreviousValue as true and non empty value for a parameter", key)
		default:
			req.Previous = append(req.Previous, key)
		}
	}
	for _, entry := range in.Structures("ResourcesToImport", "LogicalResourceId") {
		req.Imports = append(req.Imports,
			requestedImport{entry.Get("LogicalResourceId"), entry.Get("ResourceType"), entry.Map("ResourceIdentifier")})
	}
	switch {
	case req.PreviousTemplate && (in.Has("TemplateBody") || in.Has("TemplateURL")):
		return req, invalid("You cannot specify both usePreviousTemplate and Template Body/Template URL.")
	case req.PreviousTemplate:
		return req, nil
	}
	var err error
	req.Template, err = r.readTemplate(in)
	return req, err
}

func readSettings(in wire.Form) stack.Settings {
	settings := stack.Settings{
		RoleARN:          in.Get("RoleARN"),
		NotificationARNs: in.Strings("NotificationARNs"),
		Capabilities:     in.Strings("Capabilities"),
	}
	if tags := in.Structures("Tags", "Key"); len(tags) > 0 || in.Has("Tags") {
		settings.Tags = map[string]string{}
		for _, tag := range tags {
			settings.Tags[tag.Get("Key")] = tag.Get("Value")
		}
	}
	const triggers, minutes = "RollbackConfiguration.RollbackTriggers", "RollbackConfiguration.MonitoringTimeInMinutes"
	if alarms := in.Structures(triggers, "Arn"); len(alarms) > 0 || in.Has(triggers) || in.Has(minutes) {
		settings.Rollback = &stack.RollbackTriggers{MonitoringMinutes: int32(in.Int(minutes))} //nolint:gosec // the API model bounds it
		for _, alarm := range alarms {
			settings.Rollback.Alarms = append(settings.Rollback.Alarms, stack.Trigger{ARN: alarm.Get("Arn"), Type: alarm.Get("Type")})
		}
	}
	return settings
}

func (r *Region) readTemplate(in wire.Form) (string, error) {
	body, url := in.Get("TemplateBody"), in.Get("TemplateURL")
	switch {
	case (body == "") == (url == ""):
		return "", invalid("Exactly one of TemplateBody or TemplateUrl must be specified.")
	case len(body) > maxTemplateBody:
		return "", tooLong("templateBody", maxTemplateBody)
	case body != "":
		return body, nil
	}
	body, found := r.sandbox.storage.Fetch(url)
	switch {
	case !found:
		return "", invalid("S3 error: The specified key does not exist.")
	case len(body) > maxTemplateURL:
		return "", invalid("Template may not exceed %d bytes in size.", maxTemplateURL)
	}
	return body, nil
}

// digest tells whether two requests, or parts of them, are the same.
func digest[T any](value T) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) //nolint:errchkjson // plain strings, maps and lists
	return fmt.Sprintf("%x", hash.Sum(nil))
}
