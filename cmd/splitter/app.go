package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"splitter/internal/migrate"
	"splitter/internal/ui"
)

// app is one invocation. Results go to out, and progress, questions and errors to log.
type app struct {
	in       *os.File
	out, log io.Writer
	// interactive is set when there is a person at a terminal to ask.
	interactive bool
	// result is what a command with --json has reported.
	result json.RawMessage
}

func newApp(in, out, log *os.File, interrupt func()) *app {
	return &app{
		in: in, out: watched(out, interrupt), log: watched(log, interrupt),
		interactive: term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(log.Fd())),
	}
}

// commands lists the commands in the order in which a user meets them.
func (a *app) commands() []*cli.Command {
	return []*cli.Command{
		a.demoCommand(), a.inspectCommand(), a.checkCommand(),
		a.planCommand(), a.reviewCommand(), a.runbookCommand(), a.canaryCommand(),
		a.applyCommand(), a.resumeCommand(), a.rollbackCommand(), a.statusCommand(), a.verifyCommand(), a.unlockCommand(),
		a.renderCommand(), a.deployCommand(), a.unwatched(a.cdkCommand()), a.diffCommand(), a.destroyCommand(), a.ejectCommand(),
		a.fleetCommand(), a.sandboxCommand(), a.completionCommand(),
	}
}

// usageError is a command line that makes no sense. It exits with 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *app) cli() *cli.App {
	root := &cli.App{
		Name: "splitter", HelpName: "splitter", Version: version,
		Usage: "split one live CloudFormation stack into several, without losing a byte",
		Description: "Try it with no account: splitter demo\n" +
			"Split a stack with plan, review and apply. From then on, deploy your one template or app with deploy.",
		Writer: a.out, ErrWriter: a.log, Commands: a.commands(),
		// A parameter's value may hold commas.
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, OnUsageError: onUsageError, Action: noSuchCommand,
	}
	harden(root.Commands)
	return root
}

func onUsageError(_ *cli.Context, err error, _ bool) error { return usageError{err} }

func noSuchCommand(c *cli.Context) error {
	if c.NArg() == 0 {
		return errors.Join(cli.ShowSubcommandHelp(c), usagef("name a command"))
	}
	return usagef("there is no command %q", c.Args().First())
}

// harden refuses stray arguments, since every flag after one would be ignored, --dry-run included.
// A command that takes arguments says so with ArgsUsage.
func harden(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand = onUsageError, true
		harden(command.Subcommands)
		action := command.Action
		if action == nil {
			command.Action = noSuchCommand
		} else if command.ArgsUsage == "" {
			command.Action = func(c *cli.Context) error {
				if c.NArg() > 0 {
					return usagef("%s takes only flags, such as --stack NAME, and no other arguments", command.Name)
				}
				return action(c)
			}
		}
	}
}

// run gives the exit status: 0 done, 1 refused or failed, 2 wrong usage.
func (a *app) run(ctx context.Context, args []string) int {
	err := a.cli().RunContext(ctx, args)
	if a.result != nil || asksForJSON(args) {
		a.printJSON(err)
	}
	if unwritten := failureOf(a.out); err == nil && errors.Is(unwritten, syscall.EPIPE) {
		// Whoever closed the pipe has read enough, as head does.
		return 1
	} else if err == nil && unwritten != nil {
		err = fmt.Errorf("the command ran to its end, but its result could not be written: %w", unwritten)
	}
	if err == nil {
		return 0
	}
	ui.Printf(a.log, "splitter: %v\n", err)
	if stopped := (*migrate.StoppedError)(nil); errors.As(err, &stopped) {
		if stopped.Standing.Stage == migrate.Planned {
			ui.Printf(a.log, "Nothing was changed.\n")
		} else {
			ui.Printf(a.log, "\n")
			ui.Standing(a.log, stopped.Standing)
		}
	}
	if errors.As(err, new(usageError)) {
		ui.Printf(a.log, "See: splitter --help, or splitter COMMAND --help\n")
		return 2
	}
	if status, ok := errors.AsType[statusError](err); ok {
		return status.code
	}
	return 1
}
