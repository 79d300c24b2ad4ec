package s3

import (
	"encoding/base64"
	"encoding/xml"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

type listing struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	Name, Prefix          string
	Delimiter             string `xml:",omitempty"`
	EncodingType          string `xml:",omitempty"`
	NextContinuationToken string `xml:",omitempty"`
	KeyCount, MaxKeys     int
	IsTruncated           bool
	Contents              []listedObject
	CommonPrefixes        []listedPrefix
}

type listedObject struct {
	Key, ETag, StorageClass string
	LastModified            time.Time
	Size                    int
}

type listedPrefix struct{ Prefix string }

func (b *bucket) listObjects(r *request) (reply, *apiError) {
	prefix, delimiter := r.query.Get("prefix"), r.query.Get("delimiter")
	encode := func(text string) string {
		if r.query.Get("encoding-type") == "url" {
			return url.QueryEscape(text)
		}
		return text
	}
	page := listing{
		Name: r.bucket, Prefix: encode(prefix), Delimiter: encode(delimiter),
		EncodingType: r.query.Get("encoding-type"), MaxKeys: maxKeys,
	}
	if r.query.Has("max-keys") {
		limit, err := strconv.Atoi(r.query.Get("max-keys"))
		if err != nil || limit < 0 {
			return reply{}, badRequest("InvalidArgument", "Provided max-keys not an integer or within integer range")
		}
		page.MaxKeys = min(limit, maxKeys)
	}
	token, err := base64.URLEncoding.DecodeString(r.query.Get("continuation-token"))
	if err != nil {
		return reply{}, badRequest("InvalidArgument", "The continuation token provided is incorrect")
	}
	last := string(token)
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, under := strings.CutPrefix(key, prefix)
		name := key
		folder, _, grouped := strings.Cut(rest, delimiter)
		if grouped = grouped && delimiter != ""; grouped {
			name = prefix + folder + delimiter
		}
		if !under || name <= last || key <= r.query.Get("start-after") || page.MaxKeys == 0 {
			continue
		}
		if page.KeyCount == page.MaxKeys {
			page.IsTruncated, page.NextContinuationToken = true, base64.URLEncoding.EncodeToString([]byte(last))
			break
		}
		if o := b.objects[key]; grouped {
			page.CommonPrefixes = append(page.CommonPrefixes, listedPrefix{encode(name)})
		} else {
			page.Contents = append(page.Contents, listedObject{encode(key), o.etag, "STANDARD", o.modified, len(o.body)})
		}
		last = name
		page.KeyCount++
	}
	return xmlReply(page)
}
