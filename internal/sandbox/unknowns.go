package sandbox

import (
	"fmt"
	"strings"
)

// Unknowns picks a side of what docs/cloudformation.md leaves open. False is the benign side.
// ListUnknowns says what each one does.
type Unknowns struct {
	PolicyEditIsNoChange        bool
	PolicyEditNotStored         bool
	PolicyEditRunsHandler       bool
	PolicyEditListsReaders      bool
	EqualRewriteReplaces        bool
	ValuedViewIncomplete        bool
	ExportRewriteIsChange       bool
	ImportNeedsTagsResent       bool
	FailedImportEndsNewStack    bool
	ImportRollbackFails         bool
	ImportRollbackDeletes       bool
	ImportRefusesTransform      bool
	ImportRefusesFalseCondition bool
	RefChangesAfterImport       bool
	ImportRegeneratesSecret     bool
	ImportResetsPassword        bool
	RetainStillSendsDelete      bool
	JSONEscapesMangled          bool
	ReadReordersLists           bool
	RepeatedExecuteTokenExists  bool
	RepeatedExecuteBadStatus    bool
	ExecutedChangeSetLosesName  bool
	InlinePolicyOverwrites      bool
	PolicyCheckedInStack        bool
	RetainedPolicyStillManaged  bool
	PolicyRenameDeletesFirst    bool
	QueuePolicyChecked          bool
	DriftLeftUnchecked          bool
	StaleStatus                 bool
	NestedInputsUnknown         bool
	NestedPreviewFails          bool
}

// Unknown describes one open question.
type Unknown struct {
	// Name is what Set takes.
	Name string
	Fact string
	// Effect is what the sandbox does on the bad side.
	Effect string
}

type unknownSwitch struct {
	Unknown
	on *bool
}

func (u *Unknowns) switches() []unknownSwitch {
	row := func(on *bool, fact, name, effect string) unknownSwitch {
		return unknownSwitch{Unknown{name, fact, effect}, on}
	}
	return []unknownSwitch{
		row(&u.PolicyEditIsNoChange, "F1", "policy-edit-is-no-change", "editing only a resource's policies is not a change"),
		row(&u.PolicyEditNotStored, "F1", "policy-edit-not-stored", "such an edit succeeds, but the old policies stay"),
		row(&u.PolicyEditRunsHandler, "F2", "policy-edit-runs-handler", "such an edit runs the resource's update handler"),
		row(&u.PolicyEditListsReaders, "F2", "policy-edit-lists-readers",
			"such an edit also lists whatever reads the resource's attributes"),
		row(&u.EqualRewriteReplaces, "F12", "equal-rewrite-replaces", "a new expression of equal value updates or replaces the resource"),
		row(&u.ValuedViewIncomplete, "F13", "valued-view-incomplete", "the view with property values drops every other entry, and warns"),
		row(&u.ExportRewriteIsChange, "F14", "export-rewrite-is-change",
			"a new expression of equal value for an export in use rolls the update back"),
		row(&u.ImportNeedsTagsResent, "F19", "import-needs-tags-resent", "an import that leaves out the stack's tags is refused"),
		row(&u.FailedImportEndsNewStack, "F23", "failed-import-ends-new-stack", "a failed import leaves a new stack in ROLLBACK_COMPLETE"),
		row(&u.ImportRollbackFails, "F23", "import-rollback-fails", "a failed import ends in IMPORT_ROLLBACK_FAILED"),
		row(&u.ImportRollbackDeletes, "F23", "import-rollback-deletes", "a failed import deletes what it imported without Retain"),
		row(&u.ImportRefusesTransform, "F24", "import-refuses-transform", "an import whose template has a Transform is refused"),
		row(&u.ImportRefusesFalseCondition, "F24", "import-refuses-false-condition",
			"an import that adds a resource whose condition is false is refused"),
		row(&u.RefChangesAfterImport, "F27", "ref-changes-after-import", "Ref follows the physical id where import changes its form"),
		row(&u.ImportRegeneratesSecret, "F31", "import-regenerates-secret", "importing a generated secret makes a new version"),
		row(&u.ImportResetsPassword, "F31", "import-resets-password",
			"importing a database sets the password that the template resolves to"),
		row(&u.RetainStillSendsDelete, "F33", "retain-still-sends-delete", "a retained custom resource is sent Delete all the same"),
		row(&u.JSONEscapesMangled, "F41", "json-escapes-mangled", "GetTemplate turns non-ASCII JSON escapes into question marks too"),
		row(&u.ReadReordersLists, "F46", "read-reorders-lists", "Cloud Control gives list attributes in another order than Fn::GetAtt"),
		row(&u.RepeatedExecuteTokenExists, "F57", "repeated-execute-token-exists",
			"a repeated ExecuteChangeSet gives TokenAlreadyExistsException"),
		row(&u.RepeatedExecuteBadStatus, "F57", "repeated-execute-bad-status", "a repeated ExecuteChangeSet gives InvalidChangeSetStatus"),
		row(&u.ExecutedChangeSetLosesName, "F57", "executed-change-set-loses-name", "an executed change set is found by its ARN only"),
		row(&u.InlinePolicyOverwrites, "F70", "inline-policy-overwrites",
			"nothing checks an inline policy, as before 2026: the last to write it or delete it wins"),
		row(&u.PolicyCheckedInStack, "F70", "policy-checked-in-stack",
			"an inline policy cannot be created over one of the same stack either"),
		row(&u.RetainedPolicyStillManaged, "F70", "retained-policy-still-managed",
			"a retained inline policy still counts as another stack's"),
		row(&u.PolicyRenameDeletesFirst, "F72", "policy-rename-deletes-first",
			"renaming an inline policy deletes it before it writes the new name"),
		row(&u.QueuePolicyChecked, "F74", "queue-policy-checked", "a queue's or a topic's policy cannot be created over one that is there"),
		row(&u.DriftLeftUnchecked, "F93", "drift-left-unchecked", "the first drift detection after each operation checks no resource"),
		row(&u.StaleStatus, "F94", "stale-status", "the first description of a stack after an operation begins is the one from before"),
		row(&u.NestedInputsUnknown, "F102", "nested-inputs-unknown",
			"a nested change set takes what it is given from resources as changed"),
		row(&u.NestedPreviewFails, "F102", "nested-preview-fails",
			"a change set that includes nested stacks fails, though the update is valid"),
	}
}

// ListUnknowns returns every open question that the sandbox can play, in the order of the facts.
func ListUnknowns() []Unknown {
	var list []Unknown
	for _, s := range new(Unknowns).switches() {
		list = append(list, s.Unknown)
	}
	return list
}

// Set plays the bad side of the named unknown.
func (u *Unknowns) Set(name string) error {
	var names []string
	for _, s := range u.switches() {
		if s.Name == name {
			*s.on = true
			return nil
		}
		names = append(names, s.Name)
	}
	return fmt.Errorf("the sandbox has no unknown called %q; it has %s", name, strings.Join(names, ", "))
}
