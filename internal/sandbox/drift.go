package sandbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

// detection is one run of drift detection (F51).
type detection struct {
	stack   *liveStack
	started time.Time
	done    bool
	results []resourceDrift
}

type resourceDrift struct {
	logicalID, physicalID, typ, status string
	expected, actual                   *cfn.Node
	differences                        []difference
}

type difference struct {
	path             string
	expected, actual *cfn.Node
}

func (d *detection) drifted() int {
	count := 0
	for _, result := range d.results {
		if result.status != "IN_SYNC" {
			count++
		}
	}
	return count
}

func (d *detection) stackStatus() string {
	if d.drifted() > 0 {
		return "DRIFTED"
	}
	return "IN_SYNC"
}

func (r *Region) detectStackDrift(in wire.Form) (wire.Fields, error) {
	st, err := r.requireStack(in)
	if err != nil {
		return nil, err
	}
	if !st.status.Updatable() {
		return nil, invalid("Drift detection is not available for stack [%s] in status [%s]", st.name, st.status)
	}
	id, run, only := r.newUUID(), &detection{stack: st, started: r.now}, in.Strings("LogicalResourceIds")
	r.detections[id] = run
	r.runJob(Job{Kind: DriftJob, Stack: st.name}, r.sandbox.options.Latency.Drift.of(len(st.members)), func() {
		for _, m := range st.sortedMembers() {
			// Unsupported types are simply absent (F51).
			supported := catalog.Lookup(m.typ).Importable && m.typ != stackType && m.typ != "AWS::S3::BucketPolicy"
			if supported && (len(only) == 0 || slices.Contains(only, m.id)) {
				run.results = append(run.results, r.driftOf(st, m))
			}
		}
		run.done, st.drift = true, run
	})
	return wire.Fields{wire.Text("StackDriftDetectionId", id)}, nil
}

// driftOf checks only what the template declares, and falsely flags what another stack attached (F52).
func (r *Region) driftOf(st *liveStack, m *member) resourceDrift {
	result := resourceDrift{logicalID: m.id, physicalID: m.resource.physicalID, typ: m.typ, status: "DELETED"}
	expected := withoutWriteOnly(m.typ, m.properties)
	result.expected = side{m.written(), expected, st.deployed}.shown()
	if m.resource.deleted {
		return result
	}
	live := r.withAttachments(m.resource, withoutWriteOnly(m.typ, m.resource.live),
		func(_ string, attachment *resource) bool { return attachment.owner != st })
	actual := expected
	for _, name := range keysOf(expected) {
		unchecked := strings.EqualFold(name, "KmsKeyId") || cfn.Mentions(expected.Get(name), dynamicPrefix)
		if !unchecked && !expected.Get(name).Equal(live.Get(name)) {
			actual = with(actual, name, live.Get(name))
			result.differences = append(result.differences, differences("/"+name, expected.Get(name), live.Get(name))...)
		}
	}
	result.actual, result.status = side{m.written(), actual, st.deployed}.shown(), "IN_SYNC"
	if len(result.differences) > 0 {
		result.status = "MODIFIED"
	}
	return result
}

func differences(path string, expected, actual *cfn.Node) []difference {
	var found []difference
	switch {
	case expected.Equal(actual):
	case expected.Is(cfn.Map) && actual.Is(cfn.Map):
		for _, key := range keysOf(expected, actual) {
			found = append(found, differences(path+"/"+key, expected.Get(key), actual.Get(key))...)
		}
	case len(expected.Elements()) > 0 && len(actual.Elements()) > 0:
		for i := range max(len(expected.Elements()), len(actual.Elements())) {
			found = append(found, differences(path+"/"+strconv.Itoa(i), expected.Index(i), actual.Index(i))...)
		}
	default:
		found = append(found, difference{path, expected, actual})
	}
	return found
}

func (r *Region) describeDriftDetection(in wire.Form) (wire.Fields, error) {
	id := in.Get("StackDriftDetectionId")
	run := r.detections[id]
	if run == nil {
		return nil, invalid("Drift detection with id %s does not exist", id)
	}
	status := wire.Fields{wire.Text("StackId", run.stack.id), wire.Text("StackDriftDetectionId", id), wire.Time("Timestamp", run.started)}
	if !run.done {
		return append(status, wire.Text("DetectionStatus", "DETECTION_IN_PROGRESS")), nil
	}
	return append(status, wire.Text("DetectionStatus", "DETECTION_COMPLETE"),
		wire.Text("StackDriftStatus", run.stackStatus()), wire.Int("DriftedStackResourceCount", run.drifted())), nil
}

func (r *Region) describeResourceDrifts(in wire.Form) (wire.Fields, error) {
	st, err := r.requireStack(in)
	if err != nil {
		return nil, err
	}
	run, statuses := cmp.Or(st.drift, &detection{}), in.Strings("StackResourceDriftStatusFilters")
	results := slices.DeleteFunc(slices.Clone(run.results), func(result resourceDrift) bool {
		return st.members[result.logicalID] == nil || (len(statuses) > 0 && !slices.Contains(statuses, result.status))
	})
	return paged(in, "StackResourceDrifts", results, func(result resourceDrift) wire.Fields {
		return wire.Fields{
			wire.Text("StackId", st.id), wire.Time("Timestamp", run.started),
			wire.Text("LogicalResourceId", result.logicalID), wire.Text("PhysicalResourceId", result.physicalID),
			wire.Text("ResourceType", result.typ), wire.Text("StackResourceDriftStatus", result.status),
			wire.Text("ExpectedProperties", compact(result.expected)), wire.Text("ActualProperties", compact(result.actual)),
			wire.List("PropertyDifferences", result.differences, difference.describe),
		}
	})
}

func (d difference) describe() wire.Fields {
	kind, expected, actual := "NOT_EQUAL", display(d.expected), display(d.actual)
	if d.expected == nil {
		kind, expected = "ADD", "null"
	} else if d.actual == nil {
		kind, actual = "REMOVE", "null"
	}
	return wire.Fields{
		wire.Text("PropertyPath", d.path), wire.Text("DifferenceType", kind),
		wire.Value("ExpectedValue", expected), wire.Value("ActualValue", actual),
	}
}
