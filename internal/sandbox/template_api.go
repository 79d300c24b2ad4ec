package sandbox

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
	"splitter/internal/stack"
)

// jsonEscape matches every escape, so that an escaped backslash cannot be taken for the start of one.
var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u....|\\u....|\\.`)

// getTemplate defaults to the processed stage (F40), and loses every non-ASCII character (F41).
func (r *Region) getTemplate(in wire.Form) (wire.Fields, error) {
	d, err := r.deploymentAskedFor(in)
	if err != nil {
		return nil, err
	}
	body := d.text
	if in.Get("TemplateStage") != string(stack.Original) && d.template != d.original {
		body = compact(mapText(d.template.Root, cfn.Mangle))
	}
	if r.unknowns.JSONEscapesMangled && strings.HasPrefix(strings.TrimSpace(body), "{") {
		body = jsonEscape.ReplaceAllStringFunc(body, func(escape string) string {
			if escape[1] == 'u' && strings.ToLower(escape[2:6]) > "007f" {
				return "?"
			}
			return escape
		})
	}
	return wire.Fields{
		wire.Value("TemplateBody", cfn.Mangle(body)), wire.Strings("StagesAvailable", []string{"Original", "Processed"}),
	}, nil
}

func (r *Region) deploymentAskedFor(in wire.Form) (*deployment, error) {
	if in.Has("ChangeSetName") {
		set, err := r.requireChangeSet(in)
		if err != nil {
			return nil, err
		}
		return set.target, nil
	}
	st, err := r.requireStack(in)
	if err != nil {
		return nil, err
	}
	return st.deployed, nil
}

// templateAskedFor reads the template in the request, or else the stack's.
func (r *Region) templateAskedFor(in wire.Form) (*cfn.Template, error) {
	if in.Has("StackName") {
		d, err := r.deploymentAskedFor(in)
		if err != nil {
			return nil, err
		}
		if d.template == nil {
			return nil, invalid("GetTemplateSummary cannot be called on REVIEW_IN_PROGRESS stacks.")
		}
		return d.template, nil
	}
	body, err := r.readTemplate(in)
	if err != nil {
		return nil, err
	}
	_, template, err := r.sandbox.templates.parse(body)
	if err == nil && len(template.Transforms()) == 0 {
		err = r.checkFormat(template)
	}
	return template, err
}

func summarizeTemplate(template *cfn.Template) wire.Fields {
	capability := iamCapability(template)
	return wire.Fields{
		wire.Text("Description", cfn.Mangle(template.Section("Description").Scalar())),
		wire.When(capability != "", wire.Strings("Capabilities", []string{capability})),
		wire.Strings("DeclaredTransforms", template.Transforms()),
		wire.List("Parameters", keysOf(template.Section("Parameters")), func(key string) wire.Fields {
			declaration := template.Section("Parameters").Get(key)
			return wire.Fields{
				wire.Text("ParameterKey", key), wire.Text("ParameterType", declaration.Get("Type").Scalar()),
				wire.When(declaration.Get("Default") != nil, wire.Value("DefaultValue", declaration.Get("Default").Scalar())),
				wire.Bool("NoEcho", cfn.IsNoEcho(declaration)), wire.Text("Description", declaration.Get("Description").Scalar()),
			}
		}),
	}
}

func (r *Region) validateTemplate(in wire.Form) (wire.Fields, error) {
	template, err := r.templateAskedFor(in)
	if err != nil {
		return nil, err
	}
	return summarizeTemplate(template), nil
}

// getTemplateSummary gives a composite identifier as one comma-joined string (F25).
func (r *Region) getTemplateSummary(in wire.Form) (wire.Fields, error) {
	template, err := r.templateAskedFor(in)
	if err != nil {
		return nil, err
	}
	byType := map[string][]string{}
	for _, resource := range template.Section("Resources").Entries() {
		typ := resource.Value.Get("Type").Scalar()
		byType[typ] = append(byType[typ], resource.Key)
	}
	types := slices.Sorted(maps.Keys(byType))
	importable := slices.DeleteFunc(slices.Clone(types), func(typ string) bool { return !catalog.Lookup(typ).Importable })
	return append(summarizeTemplate(template), wire.Text("Version", "2010-09-09"), wire.Strings("ResourceTypes", types),
		wire.List("ResourceIdentifierSummaries", importable, func(typ string) wire.Fields {
			return wire.Fields{
				wire.Text("ResourceType", typ), wire.Strings("LogicalResourceIds", byType[typ]),
				wire.Strings("ResourceIdentifiers", []string{strings.Join(catalog.Lookup(typ).Keys, ",")}),
			}
		})), nil
}
