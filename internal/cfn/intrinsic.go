package cfn

import (
	"regexp"
	"slices"
	"strings"
)

func isFunction(name string) bool {
	switch name {
	case "Ref", "Fn::And", "Fn::Base64", "Fn::Cidr", "Fn::Contains", "Fn::EachMemberEquals", "Fn::EachMemberIn",
		"Fn::Equals", "Fn::FindInMap", "Fn::GetAtt", "Fn::GetAZs", "Fn::GetStackOutput", "Fn::If", "Fn::ImportValue",
		"Fn::Join", "Fn::Length", "Fn::Not", "Fn::Or", "Fn::RefAll", "Fn::Select", "Fn::Split", "Fn::Sub",
		"Fn::ToJsonString", "Fn::Transform", "Fn::ValueOf", "Fn::ValueOfAll":
		return true
	}
	return false
}

// Call gives the name and argument of the intrinsic function that n is, or "" and nil.
func (n *Node) Call() (string, *Node) {
	if n == nil || len(n.Fields) != 1 || !isFunction(n.Fields[0].Key) {
		return "", nil
	}
	return n.Fields[0].Key, n.Fields[0].Value
}

// NewCall makes a call of an intrinsic function such as "Fn::Join".
func NewCall(name string, argument *Node) *Node {
	return &Node{Kind: Map, short: true, Fields: []Field{Pair(name, argument)}}
}

// Uses reports whether a map anywhere in n has the key, as a call of that function does.
func Uses(n *Node, key string) bool {
	return n.Contains(func(n *Node) bool { return n.position(key) >= 0 })
}

// Mentions reports whether any string in n contains one of the words.
func Mentions(n *Node, words ...string) bool {
	return n.Contains(func(n *Node) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(n.Text, word) })
	})
}

// ResolvesSecret reports whether n has a dynamic reference to a secret or to a secure string.
func ResolvesSecret(n *Node) bool {
	return Mentions(n, dynamicOpen+"secretsmanager", dynamicOpen+"ssm-secure")
}

// storedReference matches a dynamic reference to whatever Parameter Store holds at the time.
var storedReference = regexp.MustCompile(`\{\{resolve:ssm:([^:{}]+)\}\}`)

// StoredKeys lists the keys that text reads from Parameter Store by dynamic references with no version.
func StoredKeys(text string) (keys []string) {
	for _, match := range storedReference.FindAllStringSubmatch(text, -1) {
		keys = append(keys, match[1])
	}
	return keys
}

// ResolveStored replaces each such reference for which read has a value.
func ResolveStored(text string, read func(key string) (string, bool)) string {
	return storedReference.ReplaceAllStringFunc(text, func(reference string) string {
		if value, ok := read(StoredKeys(reference)[0]); ok {
			return value
		}
		return reference
	})
}

// IsPlainValue reports whether an evaluated n is one known value, with no dynamic reference left for CloudFormation to resolve.
func IsPlainValue(n *Node) bool { return n.IsScalar() && IsKnown(n) && CountDynamicReferences(n) == 0 }

// CountDynamicReferences counts every {{resolve:...}} in n, repeats included (F54).
func CountDynamicReferences(n *Node) int {
	count := 0
	n.Walk(func(n *Node) bool {
		count += strings.Count(n.Text, dynamicOpen)
		return true
	})
	return count
}

// NeedsLanguageExtensions names a construct in n that only that transform understands, or gives "".
func NeedsLanguageExtensions(n *Node) string {
	construct := ""
	n.Walk(func(n *Node) bool {
		switch name, argument := n.Call(); name {
		case "Fn::ToJsonString", "Fn::Length":
			construct = name
		case "Fn::FindInMap":
			if !isPlainLookup(argument) {
				construct = "an extended Fn::FindInMap"
			}
		}
		return construct == ""
	})
	return construct
}

func isPlainLookup(arguments *Node) bool {
	for _, key := range arguments.Elements() {
		if name, _ := key.Call(); !key.IsScalar() && name != "Ref" && name != "Fn::FindInMap" {
			return false
		}
	}
	return true
}
