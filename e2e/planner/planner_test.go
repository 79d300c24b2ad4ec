package planner_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

func small(t *testing.T) *rig.Rig { return rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil) }

func platform(t *testing.T) *rig.Rig {
	r, text := rig.New(t, sandbox.Options{}), rig.Read(t, testenv.Platform(t))
	r.Stack = "platform-prod"
	return r.Deploy(text, r.Invent(text))
}

func exists(r *rig.Rig, name string) bool {
	_, err := os.Stat(filepath.Join(r.Dir, name))
	return err == nil
}

func TestPlatformInAFewKeys(t *testing.T) {
	r := platform(t)
	term := start(t, r, nil, "plan").await("Which stack").press(enter).await("Accept").press(enter)
	if rig.Contains(t, term.end(0), "Saved plan"); term.presses > 5 {
		t.Errorf("accepting took %d keys", term.presses)
	}

	term = start(t, r, nil, "plan").await("Which stack").press(enter).await("Accept")
	term.press("m" + "alarm" + enter + "n" + "monitoring" + enter + enter + enter)
	if rig.Contains(t, term.end(0), "platform-prod-monitoring", "Saved plan"); term.presses > 25 {
		t.Errorf("moving the alarms took %d keys", term.presses)
	}
	r.Must(r.Apply(migrate.Options{}))
	r.Must(r.Harm())
	r.Splitter(0, "verify", "--stack", r.Stack)
	alarms := 0
	for _, resource := range r.Region.Resources() {
		if resource.Type == "AWS::CloudWatch::Alarm" && resource.Owner == "platform-prod-monitoring" {
			alarms++
		}
	}
	if alarms != 49 {
		t.Errorf("%d alarms are in the monitoring stack, want 49", alarms)
	}
}

func TestSaveForLaterThenSplitAndMoveAgain(t *testing.T) {
	r := small(t)
	planner := func(keys string) string {
		return start(t, r, nil, "plan", "--stack", "shop").await("Accept").press(keys).end(0)
	}
	rig.Contains(t, planner("l2rstorage"+enter+"l3rcore"+enter+"s"), "No plan was saved")
	r.Splitter(1, "apply", "--stack", "shop", "--yes")

	planner("a")
	r.Must(r.Apply(migrate.Options{}))
	if owner := r.Owner("Table"); owner != "shop-storage" {
		t.Fatalf("Table is in %s", owner)
	}

	planner("mlambda::function" + enter + "nworkers" + enter + enter + "a")
	r.Must(r.Apply(migrate.Options{}))
	r.Must(r.Harm())
	if got := r.Owner("Function") + " " + r.Owner("Table"); got != "shop-workers shop-storage" {
		t.Errorf("Function and Table are in %s", got)
	}
}

func TestNoEchoValueIsAskedForUnseen(t *testing.T) {
	const password = "hunter2hunter2"
	r := rig.New(t, sandbox.Options{}).Deploy(`
Parameters:
  Password: {Type: String, NoEcho: true}
Resources:
  Topic: {Type: AWS::SNS::Topic}
  Login: {Type: AWS::SecretsManager::Secret, Properties: {SecretString: !Ref Password}}
`, map[string]string{"Password": password})
	term := start(t, r, nil, "plan", "--stack", "shop").await("keeps 1 resource").press("v").await("(hidden)").awaitEchoOff()
	output := term.press(password + enter).await("can move now").press("a").end(0)
	if rig.Contains(t, output, "shop-data", "Saved plan"); strings.Contains(output, password) {
		t.Error("the value was shown")
	}
	r.Must(filepath.WalkDir(r.Dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(rig.Read(t, path), password) {
			t.Errorf("the value is in %s", path)
		}
		return err
	}))
}

func TestARefusalLosesNoEdit(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("t.json", fixture.Small())
	term := start(t, r, nil, "plan", "--offline", "--template", "t.json", "--layout", "out/layout.yaml").await("Accept")
	obstacle := r.Write("out", "a file where the folder should be")
	term.press("l2rstorage" + enter + "a").await("could not be saved")
	r.Must(os.Remove(obstacle))
	rig.Contains(t, term.press(enter+"a").end(0), "source-storage")
}

func TestColourAndLeaving(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("t.json", fixture.Small())
	colour := regexp.MustCompile(`\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])[;m]`)
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "NO_COLOR=please": false} {
		term := start(t, r, []string{setting}, "plan", "--offline", "--template", "t.json").
			await("Quit without").press("mtable").await("Filter").press(ctrlC)
		rig.Contains(t, term.end(1), "saved nothing")
		if colour.MatchString(term.raw()) != want || exists(r, "splitter.yaml") {
			t.Errorf("with %s, colour should be %v and nothing saved: %q", setting, want, term.raw())
		}
	}
}

// A terminal that does not answer would stall any command that sent it a query.
func TestOtherCommandsAskTheTerminalNothing(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("t.json", fixture.Small())
	for _, args := range [][]string{{"--version"}, {"plan", "--offline", "--template", "t.json", "--yes"}} {
		term := start(t, r, nil, args...)
		if term.end(0); strings.Contains(term.raw(), "\x1b") {
			t.Errorf("%v wrote %q", args, term.raw())
		}
	}
}
