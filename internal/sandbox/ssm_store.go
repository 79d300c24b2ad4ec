package sandbox

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"time"

	"splitter/internal/sandbox/wire"
)

const (
	bootstrapVersionKey = "/cdk-bootstrap/hnb659fds/version"
	bootstrapVersion    = "30"
	publicPrefix        = "/aws/service/"
)

var (
	parameterName = regexp.MustCompile(`^([a-zA-Z0-9_.-]+|(/[a-zA-Z0-9_.-]+)+)$`)
	reservedName  = regexp.MustCompile(`(?i)^/?(aws|ssm)`)
	nestedValue   = regexp.MustCompile(`(?s)\{\{.*\}\}`)
)

// ssmParameter is one entry of Parameter Store.
type ssmParameter struct {
	name, kind string
	// versions holds every value so far, the current one last.
	versions []string
	modified time.Time
	advanced bool
	// resource is set when a stack made the entry.
	resource *resource
}

func (p *ssmParameter) value() string { return p.versions[len(p.versions)-1] }

// takeTier follows a write. A parameter never goes back from the advanced tier.
func (p *ssmParameter) takeTier(asked string) {
	p.advanced = p.advanced || asked == "Advanced" || len(p.value()) > 4096
}

func (p *ssmParameter) tier() string {
	if p.advanced {
		return "Advanced"
	}
	return "Standard"
}

// standardTierIsFull counts only standard parameters, as the quota does (F55).
func (r *Region) standardTierIsFull() bool {
	room := r.sandbox.options.Limits.SSMParameters
	if len(r.parameters) < room {
		return false
	}
	for _, p := range r.parameters {
		if !p.advanced {
			room--
		}
	}
	return room <= 0
}

// findParameter takes a name or an ARN. Every public parameter exists, with a made-up value.
func (r *Region) findParameter(name string) *ssmParameter {
	name = strings.TrimPrefix(name, r.arn("ssm", "parameter"))
	if p := r.parameters[name]; p != nil || !strings.HasPrefix(name, publicPrefix) {
		return p
	}
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, r.name, name)
	return &ssmParameter{name: name, kind: "String", versions: []string{fmt.Sprintf("ami-%017x", hash.Sum64())}, modified: r.now}
}

func (r *Region) storeParameter(name, kind, value string) *ssmParameter {
	p := r.parameters[name]
	if p == nil {
		p = &ssmParameter{name: name}
		r.parameters[name] = p
	}
	p.kind, p.versions, p.modified = kind, append(p.versions, value), r.now
	return p
}

// checkParameter holds a write to the limits of F55.
func (r *Region) checkParameter(name, value, tier string) error {
	refuse := func(format string, args ...any) error { return wire.Refuse("ValidationException", format, args...) }
	maxValue := 4096
	if tier == "Advanced" || tier == "Intelligent-Tiering" {
		maxValue = 8192
	}
	switch {
	case reservedName.MatchString(name):
		return refuse(`Parameter name: can't be prefixed with "aws" or "ssm" (case-insensitive).`)
	case !parameterName.MatchString(name):
		return refuse("Parameter name must be a fully qualified name of letters, numbers and the symbols .-_")
	case strings.Count(name, "/") > 15:
		return wire.Refuse("HierarchyLevelLimitExceededException", "A hierarchy can have a maximum of 15 levels.")
	case len(r.parameterARN(name)) > 1011:
		return refuse("Parameter name: its ARN can have a maximum of 1011 characters.")
	case value == "":
		return refuse("1 validation error detected: Value at 'value' failed to satisfy constraint: " +
			"Member must have length greater than or equal to 1")
	case len(value) > maxValue:
		return refuse("This parameter tier supports a maximum parameter value of %d characters.", maxValue)
	case nestedValue.MatchString(value):
		return refuse(`Parameter value can't nest another parameter. Do not use "{{}}" in the value.`)
	case r.parameters[name] == nil && tier != "Advanced" && r.standardTierIsFull():
		return wire.Refuse("ParameterLimitExceeded",
			"You have reached the maximum number of standard parameters for this AWS account and Region.")
	}
	return nil
}

func (r *Region) parameterARN(name string) string {
	return r.arn("ssm", "parameter/"+strings.TrimPrefix(name, "/"))
}
