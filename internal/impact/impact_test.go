package impact_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
)

const shop = `
Parameters:
  Prefix: {Type: String, Default: shop}
  Token: {Type: String, NoEcho: true}
  Mode: {Type: String, Default: open}
Conditions:
  IsOpen: !Equals [!Ref Mode, open]
  HasToken: !Not [!Equals [!Ref Token, ""]]
Resources:
  Key: {Type: "AWS::KMS::Key", Properties: {Description: first}}
  Orders:
    Type: AWS::DynamoDB::Table
    Properties: {TableName: !Sub "${Prefix}-orders", KeySchema: [id], StreamSpecification: {StreamViewType: NEW_IMAGE}}
  Secret: {Type: "AWS::SecretsManager::Secret", Properties: {GenerateSecretString: {PasswordLength: 30}}}
  Prefixes: {Type: "AWS::SSM::Parameter", Properties: {Type: String, Value: east}}
  Jobs: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Sub "${Prefixes.Value}-jobs"}}
  Trail: {Type: "AWS::Logs::LogGroup", Condition: IsOpen, Properties: {LogGroupName: trail}}
  Private: {Type: "AWS::Logs::LogGroup", Condition: HasToken, Properties: {LogGroupName: !Sub "/${Token}"}}
  Files: {Type: "AWS::EFS::FileSystem", Properties: {KmsKeyId: !GetAtt Key.Arn}}
  Worker: {Type: "AWS::Lambda::Function", Properties: {Description: !Ref Orders, Timeout: 3}}
  Feed: {Type: "AWS::Lambda::EventSourceMapping", Properties: {FunctionName: !Ref Worker, EventSourceArn: !GetAtt Orders.StreamArn}}
`

const layout = "unlisted: source\nresources: {data: [Key, Orders, Secret, Carts]}\ntombstone: Key"

// split gives the shop as two stacks, with each pair of edits made to its text.
func split(t *testing.T, values map[string]string, edits ...string) []impact.Stack {
	t.Helper()
	parameters := map[string]string{"Token": impact.Secret("Token")}
	for name, value := range values {
		parameters[name] = value
	}
	text := strings.NewReplacer(edits...).Replace(shop)
	m, err := plan.NewMonolith(plan.Input{
		Template: cfntest.Parse(t, text), Env: cfn.Environment{StackName: "shop", Parameters: parameters},
	})
	if err != nil {
		t.Fatal(err)
	}
	l, err := plan.ParseLayout("splitter.yaml", layout)
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.Divide(m, l, nil)
	if err != nil {
		t.Fatal(err)
	}
	return impact.Planned(result)
}

// deployed gives the stacks as AWS would report them, and what their links would hold.
func deployed(t *testing.T) ([]impact.Stack, map[string]string) {
	stacks := split(t, nil)
	store := map[string]string{
		"/splitter/shop/Key/Arn": "arn:key", "/splitter/shop/Orders/Ref": "shop-orders", "/splitter/shop/Orders/StreamArn": "arn:stream",
	}
	for i, s := range stacks {
		description := &stack.Description{Name: s.Name, Parameters: map[string]stack.Parameter{}}
		for _, p := range s.Template.Parameters() {
			description.Parameters[p.Name] = stack.Parameter{Value: p.Default, Resolved: store[p.Default]}
		}
		resources := map[string]stack.Resource{}
		for _, r := range s.Template.Resources() {
			resources[r.ID] = stack.Resource{LogicalID: r.ID, Type: r.Type, PhysicalID: "shop-" + strings.ToLower(r.ID)}
		}
		stacks[i] = impact.Deployed(description, s.Template, resources)
	}
	return stacks, store
}

func summary(r *impact.Report) (changes, losses []string) {
	for _, c := range r.Changes {
		if c.Action != impact.Same && !plan.IsLink(c.LogicalID) {
			changes = append(changes, strings.TrimSpace(fmt.Sprint(c.Action, " ", c.LogicalID, " ", strings.Join(c.Causes, ","))))
		}
	}
	for _, loss := range r.Losses() {
		losses = append(losses, loss.LogicalID)
	}
	slices.Sort(changes)
	slices.Sort(losses)
	return changes, losses
}

func TestOf(t *testing.T) {
	for _, c := range []struct {
		name            string
		values, secrets map[string]string
		edits           []string
		changes, losses []string
	}{
		{name: "the same version"},
		{name: "an edit in place", edits: []string{"Timeout: 3", "Timeout: 4"}, changes: []string{"update Worker"}},
		{name: "an ARN outlasts an edit", edits: []string{"first", "second"}, changes: []string{"update Key"}},
		{name: "another spelling of the same value", edits: []string{
			`!Sub "${Prefix}-orders"`, "shop-orders", "!GetAtt Key.Arn", "'arn:key'",
		}},
		{
			name: "a parameter in a name, through a link", values: map[string]string{"Prefix": "store"},
			changes: []string{"replace Feed EventSourceArn", "replace Orders TableName", "update Worker"}, losses: []string{"Orders"},
		},
		{
			name: "an attribute that an edit may change", edits: []string{"NEW_IMAGE", "KEYS_ONLY"},
			changes: []string{"may replace Feed EventSourceArn", "update Orders"},
		},
		{
			name: "an attribute that repeats a property", edits: []string{"Value: east", "Value: west"},
			changes: []string{"replace Jobs QueueName", "update Prefixes"}, losses: []string{"Jobs"},
		},
		{
			name: "a property that may replace", edits: []string{"[id]", "[key]"},
			changes: []string{"may replace Feed EventSourceArn", "may replace Orders KeySchema", "update Worker"},
			losses:  []string{"Orders"},
		},
		{name: "a new password", edits: []string{"30", "31"}, changes: []string{"replace Secret GenerateSecretString"}, losses: []string{"Secret"}},
		{name: "a condition turned off", values: map[string]string{"Mode": "shut"}, changes: []string{"remove Trail"}, losses: []string{"Trail"}},
		{
			name: "a new NoEcho value in a name", values: map[string]string{"Token": impact.Secret("new")},
			secrets: map[string]string{impact.Secret("new"): "sesame"},
			changes: []string{"replace Private LogGroupName"}, losses: []string{"Private"},
		},
		{
			name: "a NoEcho value that turns a condition off", values: map[string]string{"Token": impact.Secret("new")},
			secrets: map[string]string{impact.Secret("new"): ""}, changes: []string{"remove Private"}, losses: []string{"Private"},
		},
		{name: "a condition that cannot be worked out", edits: []string{`Token, ""`, "Token, none"}, changes: []string{"update Private"}, losses: []string{"Private"}},
		{name: "a retained store is left behind", edits: []string{"  Secret: {", "  # {"}, changes: []string{"remove Secret"}},
		{
			name:    "a store is renamed with its readers",
			edits:   []string{"Orders", "Carts", "-orders", "-carts", "Worker", "Clerk", "Feed", "Tap"},
			changes: []string{"create Carts", "create Clerk", "create Tap", "remove Feed", "remove Orders", "remove Worker"},
			losses:  []string{"Orders"},
		},
	} {
		before, store := deployed(t)
		changes, losses := summary(impact.Of(impact.Question{
			Before: before, After: split(t, c.values, c.edits...), Store: store, Secrets: c.secrets,
		}))
		if difference := cmp.Diff([][]string{c.changes, c.losses}, [][]string{changes, losses}); difference != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, difference)
		}
	}
}

func TestAValueThatOnlyANewLinkCanShowIsUndecided(t *testing.T) {
	before, store := deployed(t)
	after := split(t, nil, "LogGroupName: trail", "LogGroupName: !GetAtt Orders.Arn")
	change := impact.Of(impact.Question{Before: before, After: after, Store: store}).Change(impact.Place{Stack: "shop", LogicalID: "Trail"})
	if change.Action != impact.MayReplace || !change.Undecided {
		t.Errorf("got %+v", change)
	}
}

func TestAnOriginalIsTakenBackOnlyIfItFits(t *testing.T) {
	orders := impact.Place{Stack: "shop-data", LogicalID: "Orders"}
	before, store := deployed(t)
	original, _ := impact.Of(impact.Question{Before: before, Store: store}).Describe(orders)
	before[0].Template = before[0].Template.WithEntry("Resources", "Orders", nil)
	delete(before[0].Resources, "Orders")
	for prefix, fits := range map[string]bool{"shop": true, "store": false} {
		after := split(t, map[string]string{"Prefix": prefix})
		r := impact.Of(impact.Question{Before: before, After: after, Originals: []impact.Original{original}})
		readerStays := r.Change(impact.Place{Stack: "shop", LogicalID: "Worker"}).Action == impact.Same
		if takesBack := r.Change(orders).TakesBack != nil; takesBack != fits || readerStays != fits {
			t.Errorf("with the prefix %s, it is taken back: %v, and its reader stays: %v", prefix, takesBack, readerStays)
		}
	}
}

func TestWhatIsMadeFromASecretIsNeverDescribed(t *testing.T) {
	before, store := deployed(t)
	r, private := impact.Of(impact.Question{Before: before, Store: store}), impact.Place{Stack: "shop", LogicalID: "Private"}
	original, _ := r.Describe(private)
	if _, known := r.Value(private, ""); known || !r.IsSecret(private, "Arn") || original.PhysicalID != "" || original.Identifier != nil {
		t.Errorf("got %+v", original)
	}
}

func TestBrokenLinks(t *testing.T) {
	for _, c := range []struct{ name, path, value, want string }{
		{name: "all as their readers have them", path: "/other"},
		{"an overwritten Ref", "/splitter/shop/Orders/Ref", "theirs", "wrong"},
		{"an attribute that no reader has", "/splitter/shop/Key/Arn", "arn:other", "doubted"},
		{"a deleted link", "/splitter/shop/Key/Arn", "", "missing"},
	} {
		stacks, store := deployed(t)
		if store[c.path] = c.value; c.value == "" {
			delete(store, c.path)
		}
		got := ""
		for _, link := range impact.BrokenLinks(stack.Caller{}, stacks, store) {
			got += map[[2]bool]string{{true, false}: "missing", {false, true}: "wrong", {}: "doubted"}[[2]bool{link.Missing, link.Wrong}]
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestConfirm(t *testing.T) {
	const table = "AWS::DynamoDB::Table"
	direct := func(name, recreation string) []stack.Detail {
		return []stack.Detail{
			{Attribute: "Properties", Name: name, RequiresRecreation: recreation, Evaluation: "Static", Source: "DirectModification"},
		}
	}
	edited := func(action impact.Action, name string) impact.Change {
		return impact.Change{Action: action, Properties: []string{name}, Causes: []string{name}}
	}
	for _, c := range []struct {
		name     string
		expected impact.Change
		entry    stack.Change
		want     impact.Action
		loses    bool
	}{
		{"a rewrite to an equal value", impact.Change{}, stack.Change{Replacement: "True", Details: direct("TableName", "Always")}, impact.Same, false},
		{"an edit that nothing explains", impact.Change{}, stack.Change{Replacement: "True", Details: direct("Other", "Always")}, impact.MayReplace, true},
		{"the catalogue is out of date", edited(impact.Update, "Other"), stack.Change{Details: direct("Other", "Always")}, impact.MayReplace, true},
		{"a doubt is cleared", edited(impact.MayReplace, "KeySchema"), stack.Change{Replacement: "False", Details: direct("KeySchema", "Never")}, impact.Update, false},
		{"a doubt stands", edited(impact.MayReplace, "KeySchema"), stack.Change{
			Replacement: "Conditional", Details: direct("KeySchema", "Conditionally"),
		}, impact.MayReplace, true},
		{"what a transform makes", impact.Change{}, stack.Change{LogicalID: "Made", Details: direct("TableName", "Always")}, impact.MayReplace, true},
		{"a removal with no policy", impact.Change{}, stack.Change{Action: "Remove"}, impact.Remove, true},
		{"a retained removal", impact.Change{}, stack.Change{Action: "Remove", PolicyAction: "Retain"}, impact.Remove, false},
	} {
		if c.entry.Type = table; c.entry.LogicalID == "" {
			c.entry.LogicalID = "Orders"
		}
		got := impact.Confirm(c.expected, c.entry, cfntest.Parse(t, shop), func(property string) bool { return property == "TableName" })
		if got.Action != c.want || got.Loses() != c.loses {
			t.Errorf("%s: got %s, and a loss: %v", c.name, got.Action, got.Loses())
		}
	}
}
