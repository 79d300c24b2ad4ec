package fleet

import (
	"maps"
	"os"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/plan"
)

// Environment is one source stack, and how to reach it. What is empty comes from the command line.
type Environment struct {
	// Name is unique in the fleet. It is the stack's, unless that is not enough.
	Name, Group, Stack            string
	Region, Profile, Role, Bucket string
	// Template is the path of the stack's true text, for when AWS garbles it (F41).
	Template       string
	ParametersFile string
	// Parameters are written out, and Variables name the environment variable of each of the others.
	Parameters, Variables map[string]string

	line int
}

// values joins the parameters file, the parameters and the variables. With wanted, only those are
// given, so that a command needs no secret that it will not use.
func (e Environment) values(wanted []string) (map[string]string, error) {
	values := map[string]string{}
	if e.ParametersFile != "" {
		var err error
		if values, err = cfn.ReadValues(e.ParametersFile); err != nil {
			return nil, err
		}
	}
	maps.Copy(values, e.Parameters)
	unwanted := func(name, _ string) bool { return wanted != nil && !slices.Contains(wanted, name) }
	var problems plan.Problems
	for name, variable := range e.Variables {
		// CI systems turn a secret that does not exist into an empty variable.
		if values[name] = os.Getenv(variable); values[name] == "" && !unwanted(name, "") {
			problems.Add("Set it, or take the parameter out of the fleet file.",
				"the environment variable %s, which holds %s, is unset or empty", variable, name)
		}
	}
	maps.DeleteFunc(values, unwanted)
	return values, problems.Err()
}

func (e Environment) given() (given migrate.Given, err error) {
	if given.Parameters, err = e.values(nil); err == nil && e.Template != "" {
		given.Template, err = cfn.ReadFile(e.Template)
	}
	return given, err
}
