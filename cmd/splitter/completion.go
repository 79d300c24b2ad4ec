package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/internal/ui"
	"splitter/runbook"
)

func (a *app) completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", ArgsUsage: "bash|zsh|fish",
		Usage: "Print a script that completes commands and flags in your shell",
		Description: "Example:\n  eval \"$(splitter completion bash)\"   # in ~/.bashrc\n" +
			"  eval \"$(splitter completion zsh)\"    # in ~/.zshrc, after compinit\n" +
			"  splitter completion fish > ~/.config/fish/completions/splitter.fish",
		Action: func(c *cli.Context) error {
			// The scripts hold every word, and never run splitter: pressing Tab must not be able to start an apply.
			script := map[string]func([]menu) string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[c.Args().First()]
			if script == nil || c.NArg() != 1 {
				return usagef("completion takes bash, zsh or fish")
			}
			ui.Printf(a.out, "%s", script(menus("", &cli.Command{Subcommands: a.commands()})))
			return nil
		},
	}
}

// menu is what may follow a command, such as "fleet apply". The first is the program's own.
type menu struct {
	command string
	offers  []offer
}

// offer is a subcommand, an argument or a flag.
type offer struct {
	word, help string
	// valued is set for a flag that takes a value: a file, one of choices, or else anything.
	valued, file bool
	choices      []string
}

func menus(name string, command *cli.Command) []menu {
	all := []menu{{command: name}}
	for _, sub := range command.VisibleCommands() {
		all = append(all, menus(strings.TrimSpace(name+" "+sub.Name), sub)...)
		all[0].offers = append(all[0].offers, offer{word: sub.Name, help: sub.Usage})
	}
	if strings.Contains(command.ArgsUsage, "|") {
		for choice := range strings.SplitSeq(command.ArgsUsage, "|") {
			all[0].offers = append(all[0].offers, offer{word: choice})
		}
	}
	for _, flag := range append(command.VisibleFlags(), cli.HelpFlag) {
		o := offer{word: "--" + flag.Names()[0]}
		if documented, ok := flag.(cli.DocGenerationFlag); ok {
			o.help, o.valued = strings.ReplaceAll(documented.GetUsage(), "`", ""), documented.TakesValue()
			o.file = strings.Contains(documented.GetUsage(), "`FILE`") || strings.Contains(documented.GetUsage(), "`FOLDER`")
		}
		if text, ok := flag.(*cli.StringFlag); ok && text.TakesFile {
			o.file = true
		}
		for _, phase := range runbook.Phases() {
			if o.word == "--until" {
				o.choices = append(o.choices, string(phase))
			}
		}
		all[0].offers = append(all[0].offers, o)
	}
	return all
}

// cases writes the arms of a shell's case statement over "command:previous word", the longest command first.
func cases(all []menu, values func(offer) string, words func([]offer) string) string {
	var out strings.Builder
	for i := range all {
		m := all[len(all)-1-i]
		for _, o := range m.offers {
			if o.valued {
				fmt.Fprintf(&out, "    %s*:%s) %s ;;\n", ui.ShellWord(m.command+" "), o.word, values(o))
			}
		}
		fmt.Fprintf(&out, "    %s*) %s ;;\n", ui.ShellWord(m.command+" "), words(m.offers))
	}
	return out.String()
}

func bashCompletion(all []menu) string {
	among := func(words []string) string {
		return `COMPREPLY=($(compgen -W '` + strings.Join(words, " ") + `' -- "$2"))`
	}
	return "_splitter() {\n  COMPREPLY=()\n  case \"${COMP_WORDS[*]:1:COMP_CWORD-1} :$3\" in\n" + cases(all, func(o offer) string {
		if o.file {
			return "compopt -o default"
		}
		return among(o.choices)
	}, func(offers []offer) string {
		var words []string
		for _, o := range offers {
			words = append(words, o.word)
		}
		return among(words)
	}) + "  esac\n}\ncomplete -F _splitter splitter\n"
}

func zshCompletion(all []menu) string {
	return "_splitter() {\n  local -a offers\n  case \"${words[2,CURRENT-1]} :${words[CURRENT-1]}\" in\n" + cases(all,
		func(o offer) string {
			if o.file {
				return "_files"
			}
			return "compadd -- " + strings.Join(o.choices, " ")
		}, func(offers []offer) string {
			var words []string
			for _, o := range offers {
				words = append(words, ui.ShellWord(strings.TrimSuffix(o.word+":"+o.help, ":")))
			}
			return "offers=(" + strings.Join(words, " ") + "); _describe splitter offers"
		}) + "  esac\n}\ncompdef _splitter splitter\n"
}

func fishCompletion(all []menu) string {
	var out strings.Builder
	out.WriteString("function __splitter_in\n  set -l words (commandline -opc)\n" +
		"  set -l command (string replace -r ' ?--.*' '' -- \"$words[2..]\")\n" +
		"  test \"$command\" = \"$argv\"\nend\ncomplete -c splitter -f\n")
	for _, m := range all {
		for _, o := range m.offers {
			what := "-a " + o.word
			if name, isFlag := strings.CutPrefix(o.word, "--"); isFlag {
				what = "-l " + name
			}
			if o.valued && o.file {
				what += " -r -F"
			} else if o.valued {
				what += " -x -a " + ui.ShellWord(strings.Join(o.choices, " "))
			}
			fmt.Fprintf(&out, "complete -c splitter -n '__splitter_in %s' %s -d %s\n", m.command, what, ui.ShellWord(o.help))
		}
	}
	return out.String()
}
