package route

import (
	"strings"

	"github.com/misim/misim/internal/lazy"
)

// A Protocol is what a service speaks, as far as anything shows it.
type Protocol int

// The protocols. A proxy neither routes nor retries the calls within a TCP connection.
const (
	Unknown Protocol = iota
	TCP
	HTTP
	GRPC
)

// An Endpoint is what the name of an operation tells of its requests.
type Endpoint struct {
	Protocol Protocol
	// Method is "" if the name has none. Path is the name after a slash if it shows no protocol.
	Method, Path string
}

var (
	httpName = lazy.Regexp(`^(?:HTTP )?(?:((?i)GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS):? +)?(/\S*)$`)
	grpcName = lazy.Regexp(`^/?((?:\w+\.)+[A-Z]\w*)[/.]([A-Z]\w*)$|^([A-Z]\w*)/([A-Z]\w*)$`)
)

// EndpointOf reads names such as "GET /cart", "/cart" and "shop.CartService/GetCart".
func EndpointOf(operation string) Endpoint {
	if m := grpcName().FindStringSubmatch(operation); m != nil {
		return Endpoint{GRPC, "POST", "/" + m[1] + m[3] + "/" + m[2] + m[4]}
	}
	if m := httpName().FindStringSubmatch(operation); m != nil {
		return Endpoint{HTTP, strings.ToUpper(m[1]), m[2]}
	}
	return Endpoint{Path: "/" + operation}
}

// Procedure returns the two parts of a gRPC path. Without a service, the path is the method.
func (e Endpoint) Procedure() (service, method string) {
	path := strings.TrimPrefix(e.Path, "/")
	i := strings.LastIndex(path, "/")
	return path[:max(i, 0)], path[i+1:]
}
