package releases_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
)

// inBothForms runs a test on a SAM stack that is split as it is written, with no translator, and on one that is expanded.
func (s scene) inBothForms(t *testing.T, test func(t *testing.T, e *env)) {
	t.Run("one stack", func(t *testing.T) { test(t, s.oneStack(t)) })
	t.Run("as written", func(t *testing.T) { test(t, s.split(t)) })
	t.Run("expanded", func(t *testing.T) {
		e := s.oneStack(t)
		e.SAM = rig.OutlineOfSAM
		_, _, err := e.TryPlan(s.layout+"sam: expanded\n", migrate.Given{})
		e.Must(err)
		e.Must(e.Apply(migrate.Options{}))
		e.Must(e.Harm())
		e.useLayout(rig.Read(t, filepath.Join(e.Dir, "splitter.yaml")))
		test(t, e)
	})
}

// wantOnlyCreated requires that the last deploy changed nothing that was there, and made each of these.
func (e *env) wantOnlyCreated(ids ...string) {
	e.T.Helper()
	e.Must(e.Harm())
	for _, id := range ids {
		if !slices.ContainsFunc(e.happened(), func(effect string) bool { return strings.HasPrefix(effect, "created "+id) }) {
			e.T.Errorf("%s was not created: %q", id, e.happened())
		}
	}
}

func TestSAMCanaryAlarm(t *testing.T) {
	first, later := release(t, "sam-canary-alarm")
	first.inBothForms(t, func(t *testing.T, e *env) {
		e.deploy(later[0])
		e.wantOnlyCreated("RefundErrors", "RefundDeploymentGroup", "RefundAliaslive")
		watched := e.live("RefundDeploymentGroup").Properties.Get("AlarmConfiguration", "Alarms").Index(0).Get("Name").Scalar()
		measured := e.live("RefundErrors").Properties.Get("Dimensions").Index(0).Get("Value").Scalar()
		if watched != e.live("RefundErrors").PhysicalID || measured != e.live("Refund").PhysicalID {
			t.Errorf("the deployment group watches %q, and the alarm measures %q", watched, measured)
		}

		fresh := first.account(t)
		fresh.layout, fresh.SAM = e.layout, e.SAM
		fresh.deploy(later[0])
		fresh.wantOnlyCreated("Errors", "RefundErrors", "CheckoutAliaslive", "RefundAliaslive")
	})
}

func TestSAMNewAliasFunction(t *testing.T) {
	first, later := release(t, "sam-new-alias-function")
	first.inBothForms(t, func(t *testing.T, e *env) {
		e.deploy(later[0])
		e.wantOnlyCreated("ReportVersion", "ReportAliaslive")
		table := e.live("Orders")
		if got := e.live("ReportAliaslive").Serves.Get("Environment", "Variables", "T").Scalar(); got != table.PhysicalID {
			t.Errorf("the alias serves the table %q, want %q", got, table.PhysicalID)
		}
		if e.layout != nil && table.Owner != "shop-data" {
			t.Errorf("the table is in %s", table.Owner)
		}
		e.deploy(later[0])
		e.wantHappened()
	})
}
