package diff

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// Read gathers templates. Each source is NAME=FILE, a file named for its stack, a folder of such
// files, or a cloud assembly, of which only the stacks in the caller's account and region count.
func Read(sources []string, caller stack.Caller) (Proposal, error) {
	proposal := Proposal{Templates: map[string]*cfn.Template{}}
	paths := map[string]string{}
	for _, source := range sources {
		files, whole, err := filesOf(source, caller)
		if err != nil {
			return proposal, err
		}
		if len(files) == 0 {
			return proposal, fmt.Errorf("%s holds no template for account %s, region %s", source, caller.Account, caller.Region)
		}
		proposal.Whole = proposal.Whole || whole
		for _, f := range files {
			if err := plan.CheckStackName(f.name); err != nil {
				return proposal, fmt.Errorf("%s: %w\n  Say which stack it is for, as in: --template NAME=FILE", f.path, err)
			}
			if other, taken := paths[f.name]; taken {
				return proposal, fmt.Errorf("%s and %s are both templates for %s", other, f.path, f.name)
			}
			paths[f.name] = f.path
			if proposal.Templates[f.name], err = cfn.ReadFile(f.path); err != nil {
				return proposal, err
			}
		}
	}
	return proposal, nil
}

type file struct{ name, path string }

func filesOf(source string, caller stack.Caller) (files []file, whole bool, err error) {
	info, err := os.Stat(source)
	if name, path, named := strings.Cut(source, "="); named && err != nil {
		return []file{{name, path}}, false, nil
	}
	if err != nil || !info.IsDir() {
		return []file{namedFile(source)}, false, err
	}
	if cdk.IsAssembly(source) {
		stacks, err := cdk.Stacks(source)
		for _, s := range stacks {
			if slices.Contains([]string{"", caller.Account}, s.Account) && slices.Contains([]string{"", caller.Region}, s.Region) {
				files = append(files, file{s.Name, s.TemplatePath})
			}
		}
		return files, true, err
	}
	entries, err := os.ReadDir(source)
	for _, entry := range entries {
		if path := filepath.Join(source, entry.Name()); !entry.IsDir() && entry.Name()[0] != '.' && isTemplate(path) {
			files = append(files, namedFile(path))
		}
	}
	return files, true, err
}

// isTemplate tells a template from the other files of a folder. A broken one still counts, so that its fault is shown.
func isTemplate(path string) bool {
	text, err := cfn.ReadText(path)
	if err != nil {
		return false
	}
	document, err := cfn.ParseDocument(text)
	if err != nil {
		return slices.Contains([]string{".json", ".yaml", ".yml", ".template"}, strings.ToLower(filepath.Ext(path)))
	}
	return document.Get("Resources") != nil
}

func namedFile(path string) file {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return file{name, path}
}
