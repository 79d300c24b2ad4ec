package printed

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/plan"
	"splitter/runbook"
)

const (
	cloudformation = "aws cloudformation "
	// then joins commands so that a failure stops them, even in a shell that someone pastes into.
	then = " &&\n"
	// more continues a command on the next line.
	more = " \\\n  "
)

func (b *book) chapter(step runbook.Step) (chapter, error) {
	switch step.Operation {
	case runbook.OpConfigure:
		return chapter{Step: step, Execute: b.configure(step)}, nil
	case runbook.OpDelete:
		return chapter{Step: step, Execute: remove(step)}, nil
	case runbook.OpCreate, runbook.OpUpdate, runbook.OpImport, runbook.OpRehearse:
		return b.change(step)
	}
	return chapter{}, fmt.Errorf("the operation %q is unknown", step.Operation)
}

// addFile adds one of a step's files, and gives its name.
func (b *book) addFile(step runbook.Step, suffix, text string) string {
	name := fileName(step, suffix)
	b.files[name] = text
	return name
}

func fileName(step runbook.Step, suffix string) string {
	return fmt.Sprintf("%02d-%s.%s", step.Number, step.Stack, suffix)
}

func (b *book) change(step runbook.Step) (chapter, error) {
	name := fmt.Sprint(stackop.ChangeSetPrefix, "step-", step.Number)
	which := "--stack-name " + step.Stack + " --change-set-name " + name
	prepare, source, err := b.template(step)
	if err != nil {
		return chapter{}, err
	}
	create := cloudformation + "create-change-set " + which + more + "--change-set-type " + string(step.ChangeSetType()) +
		" --cli-input-json file://" + b.addFile(step, "settings.json", settings(step)) + more + source
	if len(step.Imports) > 0 {
		create += more + `--resources-to-import "$(fill ` + b.addFile(step, "imports.json", b.imports(step)) + `)"`
	}
	if len(step.Arguments) > 0 {
		// A pipe keeps NoEcho values off the disk, and out of the list of processes.
		file := b.addFile(step, "parameters.json", b.parameters(step))
		create = "fill " + file + " |\n" + create + more + "--parameters file:///dev/stdin"
	}
	prepare += create + then
	if step.Operation == runbook.OpRehearse {
		return chapter{Step: step, Prepare: prepare + "refused " + step.Stack + " " + name}, nil
	}
	allowed, err := b.allowed(step)
	if err != nil {
		return chapter{}, err
	}
	execute := cloudformation + "execute-change-set " + which + " --no-disable-rollback" + then +
		cloudformation + "wait stack-" + string(step.Operation) + "-complete --stack-name " + step.Stack
	if strings.Contains(b.Templates[step.After.Template], runbook.ProbePrefix) {
		execute += then + cloudformation + "describe-stacks --stack-name " + step.Stack + " --output text" + more +
			`--query 'Stacks[0].Outputs[].[OutputKey, to_string([OutputValue])]' > ` + fileName(step, b.Learned())
	}
	return chapter{step, prepare + "gate " + step.Stack + " " + name + " " + b.addFile(step, "allowed.txt", allowed), execute}, nil
}

// Learned ends the names of the files of learned values, which must not be taken for another plan's.
func (b *book) Learned() string { return fmt.Sprintf("learned-%.8s.txt", b.Options.Digest) }

// Prefix is where this plan's large templates go in the bucket.
func (b *book) Prefix() string { return "runbooks/" + b.Options.Digest + "/" }

// template gives the commands, if any, that make a step's template, and the argument that names it.
func (b *book) template(step runbook.Step) (commands, argument string, err error) {
	if step.Additions != "" {
		query, err := b.mergeQuery(step)
		name := fileName(step, "template.json")
		return cloudformation + "get-template --stack-name " + step.Stack + " --template-stage Processed --output json" + more +
			`--query "$(fill ` + b.addFile(step, "merge.jmespath", query) + `)" > ` + name + then +
			"aws s3 cp " + name + " s3://" + b.Bucket + "/" + b.Prefix() + " --only-show-errors" + then, b.url(name), err
	}
	text, suffix := b.Templates[step.After.Template], "template.yaml"
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		suffix = "template.json"
	}
	name := b.addFile(step, suffix, text)
	if len(text) <= stack.MaxInlineTemplate {
		return "", "--template-body file://" + name, nil
	}
	b.Uploads = append(b.Uploads, name)
	return "", b.url(name), nil
}

func (b *book) url(name string) string {
	b.NeedsBucket = true
	suffix, _ := cfn.NewEvaluator(cfn.Empty(), b.Environment()).Eval(cfn.Reference{Name: "AWS::URLSuffix"}.Node())
	return "--template-url https://s3." + b.Region + "." + suffix.Scalar() + "/" + b.Bucket + "/" + b.Prefix() + name
}

// mergeQuery is a query that adds what a step imports to the processed template as deployed (F66).
func (b *book) mergeQuery(step runbook.Step) (string, error) {
	added, err := b.Template(step.Additions)
	if err != nil {
		return "", err
	}
	var sections []string
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Resources"} {
		if entries := added.Section(section); len(entries.Entries()) > 0 {
			literal := strings.NewReplacer("`", `\u0060`, "<", `\u003c`).Replace(entries.JSON())
			sections = append(sections, fmt.Sprintf("%s: merge(`%s`, TemplateBody.%[1]s || `{}`)", section, strings.TrimSpace(literal)))
		}
	}
	return "merge(TemplateBody, {" + strings.Join(sections, ", ") + "})\n", nil
}

// allowed lists the rows of a change set that the shell's gate lets through.
func (b *book) allowed(step runbook.Step) (string, error) {
	var rows strings.Builder
	add := func(format string, ids ...string) {
		for _, id := range ids {
			fmt.Fprintf(&rows, format+"\n", id)
		}
	}
	add("Remove %s Retain", step.Allow.Retained()...)
	add("Remove %s", step.Allow.Retire...)
	add("Add %s", step.Allow.Add...)
	add("Modify %s", step.Allow.Rewrite...)
	for _, planned := range step.Imports {
		add("Import %s", planned.ID)
	}
	// What a transform makes is rewritten along with what it is made from, under ids that the plan lacks.
	text := b.Templates[step.After.Template]
	mayHaveTransform := strings.Contains(text, `"Transform"`) || strings.Contains(text, "Transform:") ||
		strings.Contains(text, "::Transform")
	if len(step.Allow.Rewrite) > 0 && mayHaveTransform {
		t, err := b.Template(step.After.Template)
		if err != nil {
			return "", err
		}
		if t.IsTransformed() {
			add("Modify %s", "*")
		}
	}
	return rows.String(), nil
}

func (b *book) configure(step runbook.Step) string {
	var commands []string
	if step.Settings.TerminationProtection != b.protected[step.Stack] || step.Settings.Policy == "" {
		flag := "--no-enable-termination-protection"
		if step.Settings.TerminationProtection {
			flag = "--enable-termination-protection"
		}
		b.protected[step.Stack] = step.Settings.TerminationProtection
		commands = append(commands, cloudformation+"update-termination-protection --stack-name "+step.Stack+" "+flag)
	}
	if step.Settings.Policy != "" {
		file := b.addFile(step, "policy.json", step.Settings.Policy)
		commands = append(commands, cloudformation+"set-stack-policy --stack-name "+step.Stack+" --stack-policy-body file://"+file)
	}
	return strings.Join(commands, then)
}

// remove deletes a stack only if all that it holds is splitter's own.
func remove(step runbook.Step) string {
	which := " --stack-name " + step.Stack
	return "left=$(" + cloudformation + "list-stack-resources" + which + " --output text" + more +
		"--query 'StackResourceSummaries[?!starts_with(LogicalResourceId, `\"" + plan.Reserved + "\"`)].LogicalResourceId')" + then +
		`{ test -z "$left" || stop "the stack still holds $left"; }` + then +
		cloudformation + "delete-stack" + which + then + cloudformation + "wait stack-delete-complete" + which
}
