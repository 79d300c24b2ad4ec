package sandbox

import (
	"path"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

// checkPolicy holds one action to a stack policy. Once there is a policy, whatever it does not allow is denied (F47).
func checkPolicy(policy, action string, def *definition) error {
	if policy == "" {
		return nil
	}
	statements, err := policyStatements(policy)
	if err != nil {
		return err
	}
	name, allowed := "LogicalResourceId/"+def.id, false
	for i, statement := range statements {
		if !covers(statement, "Action", action) || !covers(statement, "Resource", name) || !coversType(statement, def.typ) {
			continue
		}
		if statement.Get("Effect").Scalar() == "Deny" {
			return statusReason("Action denied by stack policy: Statement [#%d] does not allow [%s] for resource [%s];", i+1, action, name)
		}
		allowed = true
	}
	if !allowed {
		return statusReason("Action denied by stack policy: no statement allows [%s] for resource [%s];", action, name)
	}
	return nil
}

func policyStatements(policy string) ([]*cfn.Node, error) {
	root, err := cfn.ParseDocument(policy)
	if err != nil || root.Get("Statement") == nil {
		return nil, invalid("Error validating stack policy: Invalid stack policy")
	}
	return oneOrMany(root.Get("Statement")), nil
}

func covers(statement *cfn.Node, element, value string) bool {
	if excluded := statement.Get("Not" + element); excluded != nil {
		return !matchesAny(excluded, value)
	}
	return statement.Get(element) == nil || matchesAny(statement.Get(element), value)
}

func coversType(statement *cfn.Node, typ string) bool {
	for _, test := range statement.Get("Condition").Entries() {
		if !matchesAny(test.Value.Get("ResourceType"), typ) {
			return false
		}
	}
	return true
}

func matchesAny(patterns *cfn.Node, value string) bool {
	return slices.ContainsFunc(patterns.Strings(), func(pattern string) bool {
		matched, _ := path.Match(pattern, value) // a broken pattern matches nothing
		return matched || pattern == "*"
	})
}

// readPolicy reads the policy sent as the field's Body or URL; "" if there is neither.
func (r *Region) readPolicy(in wire.Form, field string) (string, error) {
	policy := in.Get(field + "Body")
	if url := in.Get(field + "URL"); url != "" {
		policy, _ = r.sandbox.storage.Fetch(url)
	} else if policy == "" {
		return "", nil
	}
	_, err := policyStatements(policy)
	return policy, err
}

func (r *Region) getStackPolicy(in wire.Form) (wire.Fields, error) {
	st, err := r.requireStack(in)
	if err != nil {
		return nil, err
	}
	return wire.Fields{wire.Text("StackPolicyBody", st.policy)}, nil
}

func (r *Region) setStackPolicy(in wire.Form) (wire.Fields, error) {
	st, err := r.requireStack(in)
	if err != nil {
		return nil, err
	}
	policy, err := r.readPolicy(in, "StackPolicy")
	if err != nil {
		return nil, err
	}
	if policy == "" {
		return nil, invalid("Either StackPolicyBody or StackPolicyURL must be specified.")
	}
	st.policy = policy
	return nil, nil
}
