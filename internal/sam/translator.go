package sam

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Job is what the Serverless transform is given.
type Job struct {
	Template *cfn.Node
	// Parameters maps each name to its value, or its list of values.
	Parameters *cfn.Node
	Region     string
	// Features are the service's feature toggles that are on (F84).
	Features []string
}

// Translation is what the transform makes of a job.
type Translation struct {
	// Text is the template, unless there are Refusals.
	Text     string   `json:"-"`
	Refusals []string `json:"refusals"`
	Version  string   `json:"version"`
	// Parameters and Features name those that the translator looked at.
	Parameters []string `json:"parameters"`
	Features   []string `json:"features"`
	// Policies are the managed policies that it could not find by their names.
	Policies []string `json:"policies"`
}

// Translator runs the Serverless transform.
type Translator func(context.Context, Job) (Translation, error)

// ErrNoTranslator means that there is no Python with the translator in it.
var ErrNoTranslator = errors.New("AWS's SAM translator is not installed")

// PythonVariable names the Python to use, if not the one on the PATH.
const PythonVariable = "SPLITTER_PYTHON"

//go:embed translate.py
var script string

func python() string {
	if runtime.GOOS == "windows" {
		return cmp.Or(os.Getenv(PythonVariable), "python")
	}
	return cmp.Or(os.Getenv(PythonVariable), "python3")
}

func upgradeCommand() string { return python() + " -m pip install --upgrade aws-sam-translator" }

func errMissing(cause string) error {
	return fmt.Errorf("%w (%s)\n  Install it with: %s -m pip install aws-sam-translator\n  Or name a Python that has it in %s",
		ErrNoTranslator, cause, python(), PythonVariable)
}

// Python runs aws-sam-translator in the user's Python, with no network and no credentials. The job goes through a pipe.
func Python(ctx context.Context, job Job) (Translation, error) {
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, python(), "-c", script)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(job.document()), &stdout, &stderr
	command.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "AWS_") }),
		"AWS_DEFAULT_REGION="+job.Region, "AWS_EC2_METADATA_DISABLED=true", "PYTHONHASHSEED=0",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	if err := command.Start(); err != nil {
		return Translation{}, cmp.Or(ctx.Err(), errMissing(err.Error()))
	}
	if err := command.Wait(); err != nil {
		// The last line of a traceback says what went wrong.
		said := strings.TrimSpace(stderr.String())
		return Translation{}, cmp.Or(ctx.Err(), fmt.Errorf("aws-sam-translator failed in %s (%w): %s\n"+
			"  Check the template with sam validate, and upgrade with: %s", python(), err, said[strings.LastIndex(said,
			"\n")+1:], upgradeCommand()))
	}
	var report struct {
		Translation
		Missing string `json:"missing"`
	}
	heading, text, _ := strings.Cut(stdout.String(), "\n")
	if err := json.Unmarshal([]byte(heading), &report); err != nil {
		return Translation{}, errMissing(python() + " does not answer as Python 3 does")
	}
	if report.Missing != "" {
		return Translation{}, errMissing(report.Missing)
	}
	report.Text = text
	return report.Translation, nil
}

func (job Job) document() string {
	return cfn.NewMap(
		cfn.Pair("template", job.Template), cfn.Pair("parameters", job.Parameters), cfn.Pair("features", cfn.NewStrings(job.Features...)),
	).JSON()
}
