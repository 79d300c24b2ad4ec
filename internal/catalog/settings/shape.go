package settings

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

type shape struct {
	name    string
	pattern *regexp.Regexp
}

// The shapes of the values that AWS picks itself, and that differ from one resource to the next.
const (
	shapeWindow     = "<window>"
	shapeTime       = "<time>"
	shapeZone       = "<zone>"
	shapeHost       = "<host>"
	shapeAWSManaged = "<aws-managed>"
	shapeKey        = "<key>"
	// shapeOneGroup is one security group. Where a template names none, AWS picks the VPC's default.
	shapeOneGroup = "<one group>"
	shapeVersion  = "<version>"
	// shapeOwn is a value built on the resource's own id, name or ARN.
	shapeOwn = "<own>"
	// shapeDeclared is a value that the template gives the resource under another name.
	shapeDeclared = "<declared>"
)

// alwaysGenerated are the shapes that are taken for AWS's own under any property. The others must have been recorded there.
var alwaysGenerated = []string{shapeWindow, shapeTime, shapeZone, shapeAWSManaged, shapeOneGroup, shapeVersion}

var shapes = sync.OnceValue(func() []shape {
	var all []shape
	for _, s := range [][2]string{
		{shapeWindow, `(?i)([a-z]{3}:)?\d\d:\d\d(-([a-z]{3}:)?\d\d:\d\d)?|(MON|TUES|WEDNES|THURS|FRI|SATUR|SUN)DAY`},
		{shapeTime, `\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:?00)?`},
		{shapeZone, `[a-z]{2}(-[a-z]+)+-\d[a-z]|[a-z]+\d-az\d+`},
		{shapeAWSManaged, `arn:.*(:role/(aws-service-role/|AWS)|:alias/aws/).*|alias/aws/.*|default[.:][\w.-]+|AWS_(OWNED|MANAGED)\w*`},
		{shapeHost, `[\w.-]+\.(amazonaws\.com(\.cn)?|on\.aws|cloudfront\.net)`},
		{shapeKey, `arn:[^:]+:kms:.*:key/.*`},
		{"<region>", `[a-z]{2}(-[a-z]+)+-\d`},
		{"<account>", `\d{12}`},
		{"<address>", `(\d{1,3}\.){3}\d{1,3}|169\.254\.[\d./]+`},
		{"<uuid>", `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`},
		{"<id>", `(subnet|snap|eni|tgw-rtb)-[0-9a-f]+|Z[0-9A-Z]{11,}|AROA[0-9A-Z]+:AWSCloudFormation`},
	} {
		all = append(all, shape{s[0], regexp.MustCompile("^(" + s[1] + ")$")})
	}
	return all
})

// forms are the ways in which a value can be listed among the defaults: first as it is spelled, and then by each shape that it has.
type forms []string

func (r Resource) forms(leaf Leaf) forms {
	values := leaf.Value.Strings()
	found := forms{Spelling(values...)}
	add := func(name string, fits func(string) bool) {
		if len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return !fits(value) }) {
			found = append(found, name)
		}
	}
	for _, s := range shapes() {
		add(s.name, s.pattern.MatchString)
	}
	key := leaf.Path.last()
	add(shapeOneGroup, func(string) bool { return isOneGroup(leaf) })
	add(shapeVersion, func(value string) bool {
		ofProtocol := strings.Contains(key, "Protocol") || strings.Contains(key, "Http")
		return strings.HasSuffix(key, "Version") && strings.Contains(value, ".") && !ofProtocol
	})
	add(shapeOwn, r.owns)
	add(shapeDeclared, func(value string) bool {
		// A value that its own block declares under another key is a second setting, as when one function serves two triggers.
		beside := len(leaf.Path) == 2 && holds(r.Declared.Get(leaf.Path[0]), value)
		return distinctive(value) && holds(r.Declared, value) && !beside
	})
	return found
}

func isOneGroup(leaf Leaf) bool {
	values := leaf.Value.Strings()
	return len(values) == 1 && strings.HasPrefix(values[0], "sg-") && !slices.Contains(leaf.Path, item)
}

// LoneGroups are the undeclared security groups that pass for the VPC's default one, until ChosenGroups says otherwise.
// Only a database's or a cache's are given: a server may have its group from a launch template or a network interface.
func (r Resource) LoneGroups() []string {
	if layer, _ := catalog.Preference(r.Type.Name); layer != "data" || r.Declared.IsScalar() {
		return nil
	}
	var groups []string
	for _, u := range r.Undeclared() {
		for _, leaf := range r.Leaves(u) {
			if isOneGroup(leaf) && r.mayReset(u.Path[0]) {
				groups = append(groups, leaf.Value.Strings()...)
			}
		}
	}
	return groups
}

func (f forms) blank() bool  { return f[0] == "" || f[0] == "null" || f[0] == "{}" || f[0] == "[]" }
func (f forms) off() bool    { return isOff(f[0]) }
func (f forms) shaped() bool { return len(f) > 1 }

func (f forms) among(values []string) bool {
	return slices.ContainsFunc(f, func(form string) bool { return slices.Contains(values, form) })
}

func isOff(spelled string) bool {
	return slices.Contains([]string{"", "false", "0", "-1", "none", "off", "disable", "disabled", "inactive", "default"}, spelled)
}

// distinctive reports whether a value is unlikely to equal another by chance, as a flag, a number or a short word may.
func distinctive(value string) bool {
	const shortWord = 11
	return !isNumber(value) && (len(value) > shortWord || strings.ContainsAny(value, "/."))
}

// DefaultForm is how the table lists a leaf of an untouched resource: by its shape if it has one, and else as spelled.
// It is empty for a leaf that says nothing of defaults.
func (r Resource) DefaultForm(u Undeclared, leaf Leaf) string {
	found := r.forms(leaf)
	if inTags(leaf.Path) || r.addedByHand(u) || found.blank() {
		return ""
	}
	return found[min(1, len(found)-1)]
}

// Spelling is the same for the same values in any case and order.
func Spelling(values ...string) string {
	spelled := make([]string, len(values))
	for i, value := range values {
		spelled[i] = strings.ToLower(strings.Join(strings.Fields(value), " "))
		if whole, ok := strings.CutSuffix(spelled[i], ".0"); ok && isNumber(whole) {
			spelled[i] = whole
		}
	}
	slices.Sort(spelled)
	return strings.Join(spelled, ",")
}

func (r Resource) owns(value string) bool {
	const shortestID = 8
	name := r.PhysicalID[strings.LastIndexAny(r.PhysicalID, "/:|")+1:]
	holdsName := len(name) >= shortestID && strings.Contains(value, name)
	isPartOfID := len(value) >= shortestID && strings.Contains(r.PhysicalID, value)
	if holdsName || isPartOfID {
		return true
	}
	return len(value) >= shortestID && slices.ContainsFunc(r.Type.ReadOnly, func(path string) bool {
		return holds(r.Live.Get(strings.Split(path, "/")...), value)
	})
}

func holds(n *cfn.Node, value string) bool {
	return n.Contains(func(n *cfn.Node) bool { return n.IsScalar() && n.Text == value })
}

func isNumber(value string) bool { return value != "" && strings.Trim(value, "-.0123456789") == "" }
