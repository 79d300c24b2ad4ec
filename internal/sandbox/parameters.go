package sandbox

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

const maxParameterValue = 4096

var parameterTypePattern = lazyPattern(`^(String|Number|CommaDelimitedList|AWS::.+|List<(String|Number|AWS::.+)>)$`)

type parameter struct {
	stack.Parameter
	noEcho bool
}

// resolveParameters gives each parameter the value sent, or else its default: never, unasked, the
// deployed one (F42). An SSM-typed one is read anew even with UsePreviousValue (F44).
func (r *Region) resolveParameters(template *cfn.Template, req request, deployed *deployment) (map[string]parameter, error) {
	declared := template.Section("Parameters")
	extra := slices.DeleteFunc(append(slices.Sorted(maps.Keys(req.Parameters)), req.Previous...),
		func(key string) bool { return declared.Get(key) != nil })
	if len(extra) > 0 {
		return nil, invalid("Parameters: [%s] do not exist in the template", strings.Join(extra, ", "))
	}
	resolved := map[string]parameter{}
	var missing, unfetched []string
	for _, field := range declared.Entries() {
		key, declaration := field.Key, field.Value
		value, given := req.Parameters[key]
		switch previous, had := deployed.parameters[key]; {
		case given:
		case slices.Contains(req.Previous, key) && !had:
			return nil, invalid("Invalid input for parameter key %s. Cannot specify usePreviousValue as true "+
				"for a parameter key not in the previous template", key)
		case slices.Contains(req.Previous, key):
			value = previous.Value
		case declaration.Get("Default") != nil:
			value = strings.Join(declaration.Get("Default").Strings(), ",")
		default:
			missing = append(missing, key)
			continue
		}
		p := parameter{stack.Parameter{Value: value}, cfn.IsNoEcho(declaration)}
		if req.nestedPreview && !cfn.IsKnown(cfn.NewString(value)) {
			resolved[key] = p
			continue
		}
		if err := checkConstraints(key, value, declaration); err != nil {
			return nil, err
		}
		if strings.HasPrefix(declaration.Get("Type").Scalar(), "AWS::SSM::Parameter::Value<") {
			switch stored := r.findParameter(value); {
			case stored == nil:
				unfetched = append(unfetched, value)
			case stored.kind == "SecureString":
				return nil, invalid("Parameters [%s] referenced by template have types not supported by CloudFormation.", value)
			default:
				p.Resolved = stored.value()
			}
		}
		resolved[key] = p
	}
	switch {
	case len(missing) > 0:
		return nil, invalid("Parameters: [%s] must have values", strings.Join(missing, ", "))
	case len(unfetched) > 0:
		return nil, invalid("Unable to fetch parameters [%s] from parameter store for this account.", strings.Join(unfetched, ","))
	}
	return resolved, nil
}

func checkConstraints(key, value string, declaration *cfn.Node) error {
	typ, values := declaration.Get("Type").Scalar(), []string{value}
	switch {
	case typ == "":
		return invalid("Template format error: Every Parameters object must contain a Type member.")
	case !parameterTypePattern().MatchString(typ):
		return invalid("Template format error: Unrecognized parameter type: %s", typ)
	case len(value) > maxParameterValue:
		return invalid("Template format error: Parameter '%s' value exceeds the maximum length of %d bytes", key, maxParameterValue)
	case typ == "CommaDelimitedList" || strings.HasPrefix(typ, "List<"):
		values = strings.Split(strings.ReplaceAll(value, ", ", ","), ",")
	}
	for _, value := range values {
		if problem := brokenConstraint(value, declaration); problem != "" {
			return invalid("Parameter '%s' must %s", key, problem)
		}
	}
	return nil
}

func brokenConstraint(value string, declaration *cfn.Node) string {
	outside := func(measure float64, low, high string) bool {
		least, noLeast := strconv.ParseFloat(declaration.Get(low).Scalar(), 64)
		most, noMost := strconv.ParseFloat(declaration.Get(high).Scalar(), 64)
		return (noLeast == nil && measure < least) || (noMost == nil && measure > most)
	}
	typ, pattern := declaration.Get("Type").Scalar(), declaration.Get("AllowedPattern").Scalar()
	number, notNumber := strconv.ParseFloat(value, 64)
	numeric := typ == "Number" || typ == "List<Number>"
	switch allowed := declaration.Get("AllowedValues").Strings(); {
	case len(allowed) > 0 && !slices.Contains(allowed, value):
		return "be one of AllowedValues"
	case numeric && notNumber != nil:
		return "be a number."
	case typ == "Number" && outside(number, "MinValue", "MaxValue"):
		return "be a number between MinValue and MaxValue"
	case typ == "String" && outside(float64(utf8.RuneCountInString(value)), "MinLength", "MaxLength"):
		return "have a length between MinLength and MaxLength"
	case pattern == "":
		return ""
	}
	// Patterns are Java's. One that Go cannot read, such as a look-ahead, is let through.
	if matched, err := regexp.MatchString("^(?:"+pattern+")$", value); err == nil && !matched {
		return "match pattern " + pattern
	}
	return ""
}
