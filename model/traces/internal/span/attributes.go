package span

import (
	"bytes"
	"cmp"
	"net"
	"net/netip"
	"strings"

	"github.com/go-faster/jx"
)

// attributes reads Zipkin's object of tags, or the list of keys and values that Jaeger and OTLP have.
func (r *reader) attributes(visit func(key, value []byte)) error {
	if r.json.Next() == jx.Object {
		return r.members(func(key []byte) error {
			value, err := r.scalar()
			visit(key, value)
			return err
		})
	}
	return r.items(func() error {
		r.key, r.attribute = r.key[:0], r.attribute[:0]
		err := r.members(r.attributePart)
		visit(r.key, r.attribute)
		return err
	})
}

func (r *reader) attributePart(key []byte) error {
	into := &r.attribute
	switch string(r.fold(key)) {
	case "key":
		into = &r.key
	case "value":
		if r.json.Next() == jx.Object {
			return r.members(r.attributePart)
		}
	case "stringvalue", "intvalue", "boolvalue", "vstr", "vbool", "vint64":
	default:
		return r.json.Skip()
	}
	text, err := r.scalar()
	*into = append((*into)[:0], text...)
	return err
}

// service reads the name from a process, an endpoint or a resource.
func (r *reader) service() (name Name, err error) {
	err = r.members(func(key []byte) (err error) {
		switch string(r.fold(key)) {
		case "servicename":
			name, err = r.name()
			return err
		case "attributes":
			return r.attributes(func(key, value []byte) {
				if string(r.fold(key)) == "service.name" {
					name = r.set.intern(value)
				}
			})
		}
		return r.json.Skip()
	})
	return name, err
}

// note takes from an attribute the span's kind, its failure or the name of what it calls. No other value is kept.
func (r *reader) note(d *draft, key, value []byte, isZipkin bool) {
	switch string(r.fold(key)) {
	case "span.kind", "span@kind":
		d.Kind = cmp.Or(d.Kind, r.kind(value))
	case "error": // in Zipkin it is a message, which may be empty
		said := string(r.fold(value))
		d.Failed = d.Failed || said != "false" && (isZipkin || said != "" && said != "0")
	case "otel.statuscode":
		d.Failed = d.Failed || bytes.EqualFold(value, []byte("error"))
	case "http.statuscode", "http.response.statuscode":
		d.Failed = d.Failed || len(value) == 3 && value[0] == '5'
	case "peer.service", "service.peer.name":
		d.peerService = r.set.intern(value)
	case "db.system", "db.system.name", "db.type":
		d.system = r.set.intern(value)
	case "messaging.system":
		d.peerService = cmp.Or(d.peerService, r.set.intern(value))
	case "db.statement", "db.query.text", "sql.query":
		d.fallbackSystem = r.set.intern([]byte("database"))
	case "server.address", "net.peer.name", "peer.hostname":
		d.Host = r.set.intern([]byte(hostName(string(value))))
	}
}

// hostName returns the name in an address, without port and cluster domain, or nothing if it is no name.
func hostName(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	if _, err := netip.ParseAddr(address); err == nil || address == "localhost" || strings.ContainsAny(address, "/@: ") {
		return ""
	}
	if strings.Contains(address+".", ".svc.") {
		address, _, _ = strings.Cut(address, ".")
	}
	return address
}
