package impact

import (
	"maps"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// Stack is one stack, as it is deployed or as it is to be.
type Stack struct {
	Name string
	// ID and NotificationARNs are known for a stack that exists.
	ID               string
	NotificationARNs []string
	// Template has its loops expanded.
	Template *cfn.Template
	// Values are the parameters as the template sees them. One that is left out takes its default or,
	// if it is SSM-typed, whatever its key in Keys holds or is about to.
	Values, Keys map[string]string
	// Resources and Outputs are what AWS lists. Without Resources, the conditions say what exists.
	Resources map[string]stack.Resource
	Outputs   map[string]stack.Output
}

const secretLabel = "the secret "

// Secret gives the token for a hidden value. Two values are the same if their names are.
func Secret(name string) string { return cfn.Unknown(secretLabel + name).Text }

// IsSecretToken reports whether a value is one that Secret gave.
func IsSecretToken(value string) bool {
	labels := cfn.Tokens(cfn.NewString(value))
	return len(labels) == 1 && strings.HasPrefix(labels[0], secretLabel)
}

// Deployed describes a live stack. Its NoEcho values go by the names of their parameters.
func Deployed(d *stack.Description, t *cfn.Template, resources map[string]stack.Resource) Stack {
	s := Stack{
		Name: d.Name, ID: d.ID, NotificationARNs: d.Settings.NotificationARNs, Template: t,
		Values: map[string]string{}, Keys: map[string]string{}, Resources: map[string]stack.Resource{}, Outputs: d.Outputs,
	}
	maps.Copy(s.Resources, resources)
	for _, p := range t.Parameters() {
		switch has, listed := d.Parameters[p.Name]; {
		case p.NoEcho || has.Value == stack.Masked:
			s.Values[p.Name] = Secret(p.Name)
		case !listed:
		case p.IsStored():
			if s.Keys[p.Name] = has.Value; has.Resolved != "" {
				s.Values[p.Name] = has.Resolved
			}
		default:
			s.Values[p.Name] = has.Value
		}
	}
	return s
}

// Planned describes the stacks of a split with no account to ask. Their links are followed to their producers.
func Planned(result *plan.Result) []Stack {
	var stacks []Stack
	for _, s := range result.Stacks {
		stacks = append(stacks, Stack{Name: s.Name, Template: s.Template, Values: result.Monolith.Env.Parameters})
	}
	return stacks
}

// Environment is what the stack's template is evaluated in, less all that other stacks and resources give.
func (s Stack) Environment(caller stack.Caller) cfn.Environment {
	return cfn.Environment{
		Account: caller.Account, Region: caller.Region, Partition: caller.Partition,
		StackName: s.Name, StackID: s.ID, NotificationARNs: s.NotificationARNs, Parameters: s.Values,
	}
}

// Key is what an SSM-typed parameter reads.
func (s Stack) Key(parameter string) string {
	if key, given := s.Keys[parameter]; given {
		return key
	}
	return s.Template.Root.Get("Parameters", parameter, "Default").Scalar()
}

// Expanded gives a live stack's template with its loops expanded by the values that it has.
func Expanded(d *stack.Description, t *cfn.Template, caller stack.Caller) (*cfn.Template, error) {
	return t.Expand(Deployed(d, t, nil).Environment(caller))
}
