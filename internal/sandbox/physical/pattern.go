package physical

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var placeholder = regexp.MustCompile(`\{[a-z.][^{}]*\}`)

// expand fills in the placeholders of a pattern:
//
//	{name} {id} {region} ...  facts about the resource; see fact
//	{hex17} {up13} ...        text that is unique to the serial; see token
//	{arn:sqs}                 the start of an ARN
//	{bus:/}                   a custom event bus followed by the separator, or nothing
//	{.Prop} {.Prop|default}   a property
//	{tail.Prop} ...           a part of a property; see part
func (r resource) expand(pattern string) string {
	return placeholder.ReplaceAllStringFunc(pattern, func(match string) string {
		name := match[1 : len(match)-1]
		if text, ok := token(name, r.Serial); ok {
			return text
		}
		if service, ok := strings.CutPrefix(name, "arn:"); ok {
			return r.arn(service)
		}
		if separator, ok := strings.CutPrefix(name, "bus:"); ok {
			return r.customBus(separator)
		}
		if which, property, ok := strings.Cut(name, "."); ok {
			property, fallback, _ := strings.Cut(property, "|")
			return cmp.Or(r.part(which, property), fallback)
		}
		return cmp.Or(r.fact(name), r.derived(name))
	})
}

func (r resource) fact(name string) string {
	switch name {
	case "name":
		return r.name
	case "unrooted":
		return strings.TrimPrefix(r.name, "/")
	case "id":
		return r.id
	case "generated":
		return r.generatedName()
	case "opaque":
		return r.opaqueID()
	case "serial":
		return strconv.FormatUint(r.Serial, 10)
	case "uuid":
		return r.expand("{hex8}-{hex4}-4{hex3}-a{hex3.variant}-{hex12}")
	case "account":
		return r.Account
	case "region":
		return r.Region
	case "partition":
		return r.Partition
	case "suffix":
		if r.Partition == "aws-cn" {
			return "amazonaws.com.cn"
		}
		return "amazonaws.com"
	}
	return ""
}

// part takes a property, or a part of it, where a name or an ARN is equally allowed.
func (r resource) part(which, property string) string {
	text := r.property(property)
	switch which {
	case "tail":
		return text[strings.LastIndex(text, "/")+1:]
	case "path":
		return text[strings.Index(text, "/")+1:]
	case "function":
		if _, name, ok := strings.Cut(text, "function:"); ok {
			return name
		}
	case "target": // A scaling policy names its target by three properties, or by the target's id.
		parts := strings.Split(r.property("ScalingTargetId"), "|")
		if i := slices.Index([]string{"ResourceId", "ScalableDimension", "ServiceNamespace"}, property); text == "" && i < len(parts) {
			return parts[i]
		}
	}
	return text
}
