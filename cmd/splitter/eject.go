package main

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"splitter/internal/deploy"
	"splitter/internal/eject"
	"splitter/internal/ui"
)

func (a *app) ejectCommand() *cli.Command {
	return &cli.Command{
		Name:  "eject",
		Usage: "Write an environment's stacks as templates that you can own without splitter",
		Description: "It writes a template and a parameters file for each stack, " +
			"a script that deploys them with the AWS CLI, and a README.\n" +
			"The template must be the deployed version. No stack is changed, and no file is overwritten.\n\n" +
			"Example:\n  splitter eject --stack shop --template shop.yaml --out stacks",
		Flags:  sessionFlags(sourceFlag(), &cli.StringFlag{Name: "out", Usage: "the `FOLDER` to write to"}, layoutFlag(), jsonFlag()),
		Action: a.eject,
	}
}

func (a *app) eject(c *cli.Context) error {
	folder, err := required(c, "out")
	if err != nil {
		return err
	}
	session, options, err := a.openDeployment(c, true, false)
	if err != nil {
		return err
	}
	current, err := deploy.ReadCurrent(c.Context, session, options)
	if err != nil {
		return err
	}
	result, err := eject.Eject(current)
	if err != nil {
		return err
	}
	if options.Delivery.Uploads != nil {
		result.Notes = append(result.Notes,
			"The templates name the app's assets where they are published now. Nothing builds or publishes those any more.")
	}
	if err := writeNewFiles(folder, result.Files); err != nil {
		return err
	}
	if err := os.Chmod(filepath.Join(folder, eject.Script), 0o755); err != nil {
		return err
	}
	return report(a, c, result, func() { ui.Ejection(a.out, folder, session.Source, result) })
}
