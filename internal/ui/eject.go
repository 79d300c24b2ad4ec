package ui

import (
	"io"
	"path/filepath"

	"splitter/internal/eject"
	"splitter/internal/phrase"
)

// Ejection lists the files in the order in which to deploy them, and says what leaving costs.
func Ejection(w io.Writer, folder, source string, result *eject.Result) {
	Printf(w, "Written to %s. Deploy them in this order:\n", folder)
	var rows [][]string
	for _, step := range result.Stacks {
		rows = append(rows, []string{step.Stack, step.Template, step.Parameters})
	}
	Table(w, rows)
	if len(result.BackLinks) > 0 {
		rows = nil
		for _, link := range result.BackLinks {
			rows = append(rows, []string{link.Reader, "from " + link.From, link.Summary()})
		}
		Printf(w, "\nBack links, by which a stack needs something from a later one:\n")
		Table(w, rows)
		costs := []string{
			"When one of these changes, you have to deploy twice. A new one takes two releases.", "No order deletes the stacks cleanly.",
		}
		if len(result.FirstDeploy) > 0 {
			costs = append(costs, "A new environment takes "+phrase.Count(len(result.FirstDeploy), "step")+
				", with the partial templates in first-deploy. You have to keep those in step with your edits.")
		}
		Notes(w, "What they cost you", costs)
	}
	Notes(w, "Mind", result.Notes)
	LeftBehind(w, result.LeftBehind)
	Printf(w, "\nNext: read %s, stop whatever runs splitter deploy, and run: %s %s\n",
		filepath.Join(folder, "README.md"), "sh "+ShellWord(filepath.Join(folder, eject.Script)), source)
}
