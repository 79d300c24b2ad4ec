package sam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/plan"
)

// Request is a template in the SAM form, and the environment to expand it for.
type Request struct {
	Template *cfn.Template
	// Env has a token for each NoEcho value. The translator never sees one.
	Env cfn.Environment
	// Features are the layout's.
	Features []string
	// Fetch is nil for a command that has no account.
	Fetch Fetch
}

// UnsupportedError means that only CloudFormation can expand the template, whichever translator is installed.
type UnsupportedError struct{ Why, Remedy string }

func (e *UnsupportedError) Error() string {
	return "the template cannot be expanded outside CloudFormation: " + e.Why + "\n  " + e.Remedy
}

func unsupported(why, remedy string) error { return &UnsupportedError{why, remedy} }

func unsupportedSecret(name string) error {
	return unsupported("SAM would write the NoEcho parameter "+name+" into it, or into a logical id",
		"Take NoEcho off that parameter, or keep it out of function names, "+
			"code addresses, an API's Auth and Domain, and what SAM makes versions of.")
}

// Expand gives what CloudFormation's transforms would make of the template, fit to be deployed.
func (translate Translator) Expand(ctx context.Context, r Request) (*cfn.Template, error) {
	t, _, err := translate.expand(ctx, r)
	return t, err
}

func (translate Translator) expand(ctx context.Context, r Request) (*cfn.Template, Translation, error) {
	if err := cmp.Or(CheckTransforms(r.Template), checkPackaged(r.Template)); err != nil {
		return nil, Translation{}, err
	}
	root, err := r.withIncludes(ctx)
	if err == nil && cfn.Uses(root, "Fn::Transform") {
		err = unsupported("it calls a macro with Fn::Transform", macroRemedy)
	}
	if err == nil {
		root, err = r.withLanguageExtensions(root)
	}
	if err != nil {
		return nil, Translation{}, err
	}
	translation, err := translate.run(ctx, r.job(root, ""))
	if err == nil {
		err = translate.checkValues(ctx, r, root, translation)
	}
	if err == nil {
		err = checkPolicies(translation)
	}
	if err != nil {
		return nil, translation, err
	}
	t, err := r.finish(root, translation)
	return t, translation, err
}

// Outline is Expand for counting and placing resources. It makes up what it lacks, such as a parameter's value
// or an upload's address, so hashed ids may not be the real ones. Macros that it cannot run stay in the result.
func (translate Translator) Outline(ctx context.Context, r Request) (*cfn.Template, error) {
	r.Env.Region = cmp.Or(r.Env.Region, "us-east-1")
	root, err := r.withLanguageExtensions(r.Template.Root)
	if err != nil {
		return nil, err
	}
	root = root.With("Resources", root.Get("Resources").MapChildren(func(resource *cfn.Node) *cfn.Node {
		return withBlankDefinition(asIfPackaged(resource, root.Get("Globals")))
	}))
	translation, err := translate.run(ctx, r.job(root, ""))
	if err != nil {
		return nil, err
	}
	return r.finish(root, translation)
}

func (translate Translator) run(ctx context.Context, job Job) (Translation, error) {
	translation, err := translate(ctx, job)
	var problems plan.Problems
	for _, refusal := range translation.Refusals {
		problems.Add("Mend the template. If sam validate accepts it, upgrade the translator: "+upgradeCommand(),
			"aws-sam-translator %s refuses the template: %s", translation.Version, refusal)
	}
	return translation, cmp.Or(err, problems.Err())
}

const macroRemedy = "Write what it makes into the template."

// CheckTransforms refuses a macro, which only CloudFormation can run. What the Secrets Manager transform edits stays
// in the source, and is left to CloudFormation there.
func CheckTransforms(t *cfn.Template) error {
	if name := plan.MacroOf(t); name != "" {
		return unsupported("it uses the macro "+name, macroRemedy)
	}
	return nil
}

func (r Request) withLanguageExtensions(root *cfn.Node) (*cfn.Node, error) {
	if !r.Template.HasTransform(cfn.LanguageExtensions) {
		return root, nil
	}
	return cfn.ApplyLanguageExtensions(root, r.environment())
}

// environment hides every NoEcho value, even one that has only its default.
func (r Request) environment() cfn.Environment {
	env := r.Env
	env.Parameters = map[string]string{}
	for _, p := range r.Template.Parameters() {
		if value, given := r.Env.Parameters[p.Name]; p.NoEcho {
			env.Parameters[p.Name] = cfn.Unknown(p.Name).Text
		} else if given {
			env.Parameters[p.Name] = value
		}
	}
	return env
}

// setAsideType hides an application from the translator, which still rewrites the references in it.
const setAsideType = plan.Reserved + "::Application"

// job gives each value that is not known a stand-in, which ends in variant.
func (r Request) job(root *cfn.Node, variant string) Job {
	eval := cfn.NewEvaluator(r.Template, r.environment())
	var values []cfn.Field
	for _, p := range r.Template.Parameters() {
		value, _ := eval.Eval(cfn.Reference{Name: p.Name}.Node())
		if !cfn.IsKnown(value) {
			value = standIn(p, variant)
		}
		values = append(values, cfn.Pair(p.Name, value))
	}
	resources := root.Get("Resources").MapChildren(func(resource *cfn.Node) *cfn.Node {
		if plan.IsFromRepository(resource) {
			return resource.With("Type", cfn.NewString(setAsideType))
		}
		return resource
	})
	return Job{
		Template:   cfn.LongForm(root.With("Resources", resources)),
		Parameters: cfn.NewMap(values...), Region: r.Env.Region, Features: r.Features,
	}
}

// standIn is never "false", which is the one value that can make SAM leave a resource out.
func standIn(p cfn.Parameter, variant string) *cfn.Node {
	allowed := slices.DeleteFunc(p.Node.Get("AllowedValues").Strings(), func(value string) bool {
		return strings.EqualFold(value, "false")
	})
	text := append(allowed, p.Name)[0] + variant
	if p.IsList() {
		return cfn.NewStrings(text)
	}
	return cfn.NewString(text)
}

// checkValues requires that no stand-in made a difference. SAM writes some parameters' values into what it makes, or into an id's hash.
func (translate Translator) checkValues(ctx context.Context, r Request, root *cfn.Node, first Translation) error {
	other := r.job(root, "Other")
	given := r.job(root, "").Parameters
	unknown := slices.DeleteFunc(slices.Clone(first.Parameters), func(name string) bool {
		return given.Get(name).Equal(other.Parameters.Get(name))
	})
	if len(unknown) == 0 {
		return nil
	}
	if second, err := translate(ctx, other); err != nil || second.Text == first.Text {
		return err
	}
	for _, name := range unknown {
		if p, _ := r.Template.Parameter(name); p.NoEcho {
			return unsupportedSecret(name)
		}
	}
	return fmt.Errorf("SAM needs the value of %s to expand the template\n  Give it with --parameter", phrase.List(unknown))
}

// checkPolicies refuses a name that the service would look up in IAM, and that the translator has left as it is.
func checkPolicies(translation Translation) error {
	names := slices.DeleteFunc(slices.Clone(translation.Policies), func(name string) bool { return strings.Contains(name, "{{resolve:") })
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("aws-sam-translator %s knows no managed policy called %s\n  Write its ARN in the template, or upgrade with: %s",
		translation.Version, phrase.List(names), upgradeCommand())
}

// finish marks a translation, and gives it the transforms that are left for CloudFormation to run.
func (r Request) finish(given *cfn.Node, translation Translation) (*cfn.Template, error) {
	t, err := cfn.Parse(translation.Text)
	if err != nil {
		return nil, errors.Join(errors.New("aws-sam-translator gave no template"), err)
	}
	resources := t.Section("Resources").MapChildren(func(resource *cfn.Node) *cfn.Node {
		if resource.Get("Type").Scalar() == setAsideType {
			return resource.With("Type", cfn.NewString(applicationType))
		}
		return resource
	})
	hasApplications := resources != t.Section("Resources")
	// Only CloudFormation can write a secret out. Without its transform, whatever reads one would count as changed.
	readsSecret := secretsWrittenOut(r.Template).firstIn(t.Root) != ""
	left := slices.DeleteFunc(r.Template.Transforms(), func(name string) bool {
		isRun := name == cfn.LanguageExtensions && !readsSecret
		return isRun || name == cfn.Serverless && !hasApplications
	})
	root := t.Root.With("Resources", resources)
	if len(left) > 0 {
		root = root.With("Transform", cfn.NewStrings(left...))
	}
	// The translator shuffles these.
	root = cfn.WithSection(root, "Parameters", given.Get("Parameters"))
	return t.WithRoot(root).WithEntry("Metadata", marker, cfn.NewString("expanded")), nil
}
