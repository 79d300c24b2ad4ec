package sandbox

import (
	"cmp"
	"fmt"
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
	// results holds the latest result of each resource, which may be an earlier run's.
	results []resourceDrift
	// failure is why it fails for the resources in spoiled, or for all if that is empty.
	failure string
	spoiled []string
	// finishes says that it completes all the same, and lists what it failed for as UNKNOWN (F93).
	finishes bool
}

type resourceDrift struct {
	logicalID, physicalID, typ, status string
	reason                             string
	expected, actual                   *cfn.Node
	differences                        []difference
	checked                            time.Time
}

type difference struct {
	path             string
	expected, actual *cfn.Node
}

func (d *detection) drifted() int {
	count := 0
	for _, result := range d.results {
		if result.status != "IN_SYNC" && result.status != "UNKNOWN" {
			count++
		}
	}
	return count
}

func (d *detection) stackStatus() string {
	if d.drifted() > 0 {
		return "DRIFTED"
	}
	if d.failure != "" && !d.finishes {
		return "UNKNOWN"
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
	id, run, only := r.newUUID(), cmp.Or(st.nextDrift, &detection{}), in.Strings("LogicalResourceIds")
	run.stack, run.started, st.nextDrift = st, r.now, nil
	r.detections[id] = run
	r.runJob(Job{Kind: DriftJob, Stack: st.name}, r.sandbox.options.Latency.Drift.of(len(st.members)), func() {
		earlier := map[string]resourceDrift{}
		for _, result := range cmp.Or(st.drift, &detection{}).results {
			earlier[result.logicalID] = result
		}
		for _, m := range st.sortedMembers() {
			// Unsupported types are simply absent (F51).
			supported := catalog.Lookup(m.typ).Importable && m.typ != stackType && m.typ != "AWS::S3::BucketPolicy"
			fails := run.failure != "" && (len(run.spoiled) == 0 || slices.Contains(run.spoiled, m.id))
			asked := supported && (len(only) == 0 || slices.Contains(only, m.id))
			switch result, checked := earlier[m.id]; {
			case asked && !fails:
				run.results = append(run.results, r.driftOf(st, m))
			case asked && run.finishes:
				run.results = append(run.results, resourceDrift{
					logicalID: m.id, physicalID: m.resource.physicalID, typ: m.typ, status: "UNKNOWN", reason: run.failure, checked: r.now,
				})
			case checked:
				run.results = append(run.results, result)
			}
		}
		run.done, st.drift = true, run
	})
	return wire.Fields{wire.Text("StackDriftDetectionId", id)}, nil
}

// FailDetection makes the stack's next drift detection fail for these resources, or for all if none is
// named. Their results from an earlier detection stay readable.
func (r *Region) FailDetection(stackName, reason string, logicalIDs ...string) error {
	return r.spoilDetection(stackName, &detection{failure: reason, spoiled: logicalIDs})
}

// LeaveUnchecked makes the stack's next drift detection complete, and call the stack in sync if the rest is,
// without having checked these resources, or any if none is named (F93).
func (r *Region) LeaveUnchecked(stackName string, logicalIDs ...string) error {
	return r.spoilDetection(stackName, leavingUnchecked(logicalIDs))
}

func leavingUnchecked(logicalIDs []string) *detection {
	return &detection{failure: "Rate exceeded", spoiled: logicalIDs, finishes: true}
}

func (r *Region) spoilDetection(stackName string, next *detection) error {
	defer r.enter()()
	st := r.findStack(stackName)
	if st == nil {
		return fmt.Errorf("there is no stack %s", stackName)
	}
	st.nextDrift = next
	return nil
}

// driftOf checks only what the template declares, and falsely flags what another stack attached (F52).
func (r *Region) driftOf(st *liveStack, m *member) resourceDrift {
	result := resourceDrift{logicalID: m.id, physicalID: m.resource.physicalID, typ: m.typ, status: "DELETED", checked: r.now}
	expected := withoutWriteOnly(m.typ, m.properties)
	result.expected = side{m.written(), expected, st.deployed}.shown()
	if m.resource.deleted {
		return result
	}
	live := r.withAttachments(m.resource, withoutWriteOnly(m.typ, m.resource.live),
		func(attachment *resource) bool { return attachment.owner != st })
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
	if run.failure != "" && !run.finishes {
		return append(status, wire.Text("DetectionStatus", "DETECTION_FAILED"),
			wire.Text("DetectionStatusReason", run.failure), wire.Text("StackDriftStatus", run.stackStatus())), nil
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
		isFilteredOut := len(statuses) > 0 && !slices.Contains(statuses, result.status)
		return st.members[result.logicalID] == nil || isFilteredOut
	})
	return paged(in, "StackResourceDrifts", results, func(result resourceDrift) wire.Fields {
		return wire.Fields{
			wire.Text("StackId", st.id), wire.Time("Timestamp", result.checked),
			wire.Text("LogicalResourceId", result.logicalID), wire.Text("PhysicalResourceId", result.physicalID),
			wire.Text("ResourceType", result.typ), wire.Text("StackResourceDriftStatus", result.status),
			wire.Text("ExpectedProperties", compact(result.expected)), wire.Text("ActualProperties", compact(result.actual)),
			wire.Text("DriftStatusReason", result.reason), wire.List("PropertyDifferences", result.differences, difference.describe),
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
