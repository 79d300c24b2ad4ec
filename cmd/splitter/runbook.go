package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/runbook/printed"
)

func (a *app) runbookCommand() *cli.Command {
	return &cli.Command{
		Name:  "runbook",
		Usage: "Print the saved plan as Markdown for a change ticket, with AWS CLI commands",
		Description: "It also writes the files that those commands read. With local state it needs no account.\n\n" +
			"Example:\n  splitter runbook --stack shop --out change-1234 > runbook.md",
		Flags: savedPlanFlags(
			&cli.StringFlag{
				Name: "out", TakesFile: true, DefaultText: "runbook-<stack>-<digest>", Usage: "the `FOLDER` for the commands' files",
			},
			jsonFlag(),
		),
		Action: a.runbook,
	}
}

// runbookReport is the result of runbook.
type runbookReport struct {
	Digest   string   `json:"digest"`
	Folder   string   `json:"folder"`
	Files    []string `json:"files"`
	Markdown string   `json:"markdown"`
}

func (a *app) runbook(c *cli.Context) error {
	for _, flag := range []string{"out", "state", "profile", "role", "bucket"} {
		if ui.Line(c.String(flag)) != c.String(flag) {
			return usagef("--%s holds a control character, which no printed command could carry", flag)
		}
	}
	saved, session, err := a.savedPlan(c)
	if err != nil {
		return err
	}
	folder := c.String("out")
	if folder == "" {
		folder = fmt.Sprintf("runbook-%s-%.8s", saved.Plan.Source, saved.Digest)
	}
	word := func(text string) string {
		if text == "" {
			return ""
		}
		return ui.ShellWord(text)
	}
	options := printed.Options{
		Digest: saved.Digest, Folder: word(filepath.ToSlash(folder)),
		Profile: word(c.String("profile")), Bucket: word(c.String("bucket")), Flags: session.Flags,
	}
	if strings.HasPrefix(options.Folder, "-") {
		options.Folder = "./" + options.Folder
	}
	book, err := printed.Write(saved.Plan, options)
	if err != nil {
		return err
	}
	// The files are as private as the plan that they come from.
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("make the runbook's folder: %w", err)
	}
	result := runbookReport{
		Digest: saved.Digest, Folder: folder, Files: slices.Sorted(maps.Keys(book.Files)), Markdown: ui.Clean(book.Markdown),
	}
	for _, name := range result.Files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(book.Files[name]), 0o600); err != nil {
			return fmt.Errorf("write the runbook's files: %w", err)
		}
	}
	return report(a, c, result, func() {
		ui.Printf(a.out, "%s", result.Markdown)
		ui.Printf(a.log, "The %s that the commands read are in %s.\n", phrase.Count(len(result.Files), "file"), folder)
	})
}
