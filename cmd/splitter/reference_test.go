package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/urfave/cli/v2"

	"splitter/internal/testenv"
)

//go:generate go test -run TestCommandReference -update-reference

var updateReference = flag.Bool("update-reference", false, "rewrite docs/commands.md")

const referenceHead = `# Commands

<!-- Generated from the program's own help by "go generate ./cmd/splitter". Do not edit. -->

Flags go after the command. Those that several commands take are explained once, under [Shared flags](#shared-flags).
Credentials, region and endpoint come from the AWS SDK's usual settings. The [glossary](glossary.md) explains the words.

Results go to standard output, and progress to standard error.
The exit status is 0 when done, 1 when refused or failed, and 2 for wrong usage.

With --json, standard output is one JSON document, however the command ends. After a failure it has the message as "error",
and a list called "problems", each with "what" and "remedy". If there is also a result, its fields are beside those.

| Command | Does |
|---|---|
`

// namedCommand is a command with the words that call it, such as "fleet plan".
type namedCommand struct {
	*cli.Command
	words string
}

func visibleCommands(parent string, commands []*cli.Command) []namedCommand {
	var all []namedCommand
	for _, command := range commands {
		if !command.Hidden {
			all = append(all, namedCommand{command, parent + command.Name})
			all = append(all, visibleCommands(parent+command.Name+" ", command.Subcommands)...)
		}
	}
	return all
}

// helpParts cuts a description into its prose and the lines of its example.
func helpParts(description string) (prose, example string) {
	prose = description
	if at := regexp.MustCompile(`(?m)^Examples?(, .*)?:\n`).FindStringSubmatchIndex(description); at != nil {
		prose, example = description[:at[0]], description[at[1]:]
		if at[2] >= 0 { // a heading that says more, such as where the example goes
			prose += description[at[0]:at[1]]
		}
	}
	return strings.TrimSpace(prose), strings.TrimSpace(strings.ReplaceAll("\n"+example, "\n  ", "\n"))
}

var markdown = strings.NewReplacer("<", `\<`, "|", `\|`, "*", `\*`, "`", "").Replace

const flagTableHead = "\n| Flag | Meaning |\n|---|---|\n"

// flagRow is a flag's line in a table.
func flagRow(option cli.Flag) string {
	names, meaning, _ := strings.Cut(option.String(), "\t")
	names, _, repeats := strings.Cut(names, " [ ")
	if repeats {
		meaning += "; can be repeated"
	}
	return fmt.Sprintf("| `%s` | %s |\n", names, markdown(meaning))
}

// sharedFlags gives each flag's most common row, by the flag's name, if at least three commands have that row.
func sharedFlags(commands []namedCommand) map[string]string {
	uses, shared := map[string]int{}, map[string]string{}
	for _, command := range commands {
		for _, option := range command.VisibleFlags() {
			name, row := option.Names()[0], flagRow(option)
			uses[row]++
			if uses[row] >= 3 && uses[row] > uses[shared[name]] {
				shared[name] = row
			}
		}
	}
	return shared
}

// flagsOf explains a command's own flags, and only names the shared ones.
func flagsOf(command namedCommand, shared map[string]string) string {
	var own, named []string
	for _, option := range command.VisibleFlags() {
		if name, row := option.Names()[0], flagRow(option); shared[name] == row {
			named = append(named, "`--"+name+"`")
		} else {
			own = append(own, row)
		}
	}
	var section string
	if len(own) > 0 {
		section = flagTableHead + strings.Join(own, "")
	}
	if len(named) > 0 {
		section += "\n[Shared flags](#shared-flags): " + strings.Join(named, ", ") + ".\n"
	}
	return section
}

func commandReference(commands []namedCommand) string {
	shared := sharedFlags(commands)
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, command := range commands {
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", command.words, strings.ReplaceAll(command.words, " ", "-"), markdown(command.Usage))
	}
	page.WriteString("\n## Shared flags\n" + flagTableHead)
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		page.WriteString(shared[name])
	}
	for _, command := range commands {
		prose, example := helpParts(command.Description)
		fmt.Fprintf(&page, "\n## %s\n\n", command.words)
		if command.ArgsUsage != "" {
			fmt.Fprintf(&page, "`splitter %s [flags] %s`\n\n", command.words, command.ArgsUsage)
		}
		fmt.Fprintf(&page, "%s\n", markdown(strings.TrimSpace(command.Usage+". "+prose)))
		fmt.Fprintf(&page, "\n```sh\n%s\n```\n", example)
		page.WriteString(flagsOf(command, shared))
	}
	return page.String()
}

func TestCommandReference(t *testing.T) {
	path := filepath.Join(testenv.Root(), "docs", "commands.md")
	want := commandReference(visibleCommands("", new(app).commands()))
	if *updateReference {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(got), "\r\n", "\n"), want); diff != "" {
		t.Errorf("docs/commands.md is stale; run go generate ./cmd/splitter\n%s", diff)
	}
}

func TestEveryCommandHasAnExampleThatUsesItsOwnFlags(t *testing.T) {
	for _, command := range visibleCommands("", new(app).commands()) {
		_, example := helpParts(command.Description)
		if command.Usage == "" || !strings.Contains(example, "splitter "+command.words) {
			t.Errorf("the help of %s needs a usage line, and an example that runs it", command.words)
		}
		if len(command.Subcommands) > 0 {
			continue
		}
		known := map[string]bool{}
		for _, option := range command.Flags {
			name := "--" + option.Names()[0]
			if known[name] {
				t.Errorf("%s declares %s twice, and would panic", command.words, name)
			}
			known[name] = true
		}
		for line := range strings.Lines(example) {
			_, arguments, _ := strings.Cut(line, "splitter "+command.words+" ")
			arguments, _, _ = strings.Cut(" "+arguments, " -- ")
			for word := range strings.FieldsSeq(arguments) {
				if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(name, "--") && !known[name] {
					t.Errorf("the example of %s uses %s, which it does not take", command.words, name)
				}
			}
		}
	}
}
