package awsclient

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

// Absent and empty collections both become nil here, so that a value equals its saved copy.

func toDescription(s types.Stack) *stack.Description {
	return &stack.Description{
		Name:         aws.ToString(s.StackName),
		ID:           aws.ToString(s.StackId),
		Status:       stack.Status(s.StackStatus),
		StatusReason: aws.ToString(s.StackStatusReason),
		ParentID:     aws.ToString(s.ParentId),
		Updated:      aws.ToTime(cmp.Or(s.LastUpdatedTime, s.CreationTime)),
		Parameters:   toParameters(s.Parameters),
		Outputs: index(s.Outputs, func(o types.Output) (*string, stack.Output) {
			return o.OutputKey, stack.Output{Value: aws.ToString(o.OutputValue), Export: aws.ToString(o.ExportName)}
		}),
		Settings: stack.Settings{
			Tags:                  index(s.Tags, func(t types.Tag) (*string, string) { return t.Key, aws.ToString(t.Value) }),
			RoleARN:               aws.ToString(s.RoleARN),
			NotificationARNs:      words[string](s.NotificationARNs),
			Capabilities:          words[string](s.Capabilities),
			Rollback:              toTriggers(s.RollbackConfiguration),
			TerminationProtection: aws.ToBool(s.EnableTerminationProtection),
		},
	}
}

func toReply(s types.Stack) reply {
	neverUpdated := strings.HasPrefix(string(s.StackStatus), "CREATE_")
	return reply{
		status: stack.Status(s.StackStatus), updated: aws.ToTime(cmp.Or(s.LastUpdatedTime, s.CreationTime)).UTC(),
		dated: s.LastUpdatedTime != nil || neverUpdated, changeSetID: aws.ToString(s.ChangeSetId),
		exportInUse: strings.Contains(aws.ToString(s.StackStatusReason), "as it is in use by"),
	}
}

func toParameters(parameters []types.Parameter) map[string]stack.Parameter {
	return index(parameters, func(p types.Parameter) (*string, stack.Parameter) {
		return p.ParameterKey, stack.Parameter{Value: aws.ToString(p.ParameterValue), Resolved: aws.ToString(p.ResolvedValue)}
	})
}

func toTriggers(r *types.RollbackConfiguration) *stack.RollbackTriggers {
	if r == nil || len(r.RollbackTriggers) == 0 && aws.ToInt32(r.MonitoringTimeInMinutes) == 0 {
		return nil
	}
	triggers := &stack.RollbackTriggers{MonitoringMinutes: aws.ToInt32(r.MonitoringTimeInMinutes)}
	for _, t := range r.RollbackTriggers {
		triggers.Alarms = append(triggers.Alarms, stack.Trigger{ARN: aws.ToString(t.Arn), Type: aws.ToString(t.Type)})
	}
	return triggers
}

// toChange keeps an entry that it cannot read, so that a gate refuses it instead of never seeing it.
func toChange(entry types.Change) stack.Change {
	r := entry.ResourceChange
	if r == nil {
		return stack.Change{Action: "Unknown", Type: string(entry.Type)}
	}
	change := stack.Change{
		Action:       string(r.Action),
		LogicalID:    aws.ToString(r.LogicalResourceId),
		PhysicalID:   aws.ToString(r.PhysicalResourceId),
		Type:         aws.ToString(r.ResourceType),
		Replacement:  string(r.Replacement),
		PolicyAction: string(r.PolicyAction),
		Scope:        words[string](r.Scope),
	}
	for _, d := range r.Details {
		target := cmp.Or(d.Target, &types.ResourceTargetDefinition{})
		change.Details = append(change.Details, stack.Detail{
			Attribute:          string(target.Attribute),
			Name:               aws.ToString(target.Name),
			Path:               aws.ToString(target.Path),
			RequiresRecreation: string(target.RequiresRecreation),
			Evaluation:         string(d.Evaluation),
			Source:             string(d.ChangeSource),
			CausingEntity:      aws.ToString(d.CausingEntity),
			Before:             aws.ToString(target.BeforeValue),
			After:              aws.ToString(target.AfterValue),
		})
	}
	return change
}

// changeSetInput is the request without its template. It is sorted, because a repeat must be identical (F57),
// and empty settings stay nil, because an empty list would remove the deployed ones (F47).
func changeSetInput(req stack.ChangeSetRequest) *cloudformation.CreateChangeSetInput {
	in := &cloudformation.CreateChangeSetInput{
		StackName:        &req.Stack,
		ChangeSetName:    &req.Name,
		ClientToken:      &req.Name,
		ChangeSetType:    types.ChangeSetType(req.Type),
		Description:      optional(stack.FitDescription(req.Description)),
		RoleARN:          optional(req.Settings.RoleARN),
		NotificationARNs: words[string](req.Settings.NotificationARNs),
		Capabilities:     words[types.Capability](req.Settings.Capabilities),
	}
	for _, key := range slices.Sorted(maps.Keys(req.Parameters)) {
		in.Parameters = append(in.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: new(req.Parameters[key])})
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(req.KeepParameters))) {
		if _, given := req.Parameters[key]; !given {
			in.Parameters = append(in.Parameters, types.Parameter{ParameterKey: &key, UsePreviousValue: new(true)})
		}
	}
	if req.Nested && req.Type != stack.Import {
		in.IncludeNestedStacks = new(true)
	}
	if req.RemoveTags {
		in.Tags = []types.Tag{}
	}
	for _, key := range slices.Sorted(maps.Keys(req.Settings.Tags)) {
		in.Tags = append(in.Tags, types.Tag{Key: &key, Value: new(req.Settings.Tags[key])})
	}
	if r := req.Settings.Rollback; r != nil {
		in.RollbackConfiguration = &types.RollbackConfiguration{
			// An empty list removes the triggers, where none would keep them (F47).
			MonitoringTimeInMinutes: &r.MonitoringMinutes, RollbackTriggers: []types.RollbackTrigger{},
		}
		for _, alarm := range r.Alarms {
			in.RollbackConfiguration.RollbackTriggers = append(in.RollbackConfiguration.RollbackTriggers,
				types.RollbackTrigger{Arn: &alarm.ARN, Type: &alarm.Type})
		}
	}
	for _, r := range req.Imports {
		in.ResourcesToImport = append(in.ResourcesToImport, types.ResourceToImport{
			LogicalResourceId:  &r.LogicalID,
			ResourceType:       &r.Type,
			ResourceIdentifier: index(r.Identifier, func(p stack.IdentifierPart) (*string, string) { return &p.Key, p.Value }),
		})
	}
	return in
}

func index[T, V any](items []T, entry func(T) (*string, V)) map[string]V {
	if len(items) == 0 {
		return nil
	}
	indexed := make(map[string]V, len(items))
	for _, item := range items {
		key, value := entry(item)
		indexed[aws.ToString(key)] = value
	}
	return indexed
}

func words[To, From ~string](from []From) []To {
	var to []To
	for _, word := range from {
		to = append(to, To(word))
	}
	return to
}
