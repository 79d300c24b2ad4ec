package catalog

import (
	"slices"
	"strings"
	"testing"
)

func TestBelongingNamesWhatExists(t *testing.T) {
	for _, name := range slices.Concat(thingNames, hubNames, releasedNames) {
		if !Lookup("AWS::"+name).Known && !strings.HasPrefix(name, "Serverless::") {
			t.Errorf("%s is no type", name)
		}
	}
	for name := range attachedBy {
		for _, property := range AttachedBy(name) {
			if !slices.Contains(Lookup("AWS::"+name).Properties, property) {
				t.Errorf("%s has no %s", name, property)
			}
		}
		if UnitRankOf("AWS::"+name) != Part {
			t.Errorf("%s is both a part and a thing", name)
		}
	}
}
