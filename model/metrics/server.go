package metrics

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

const (
	// rateWindow holds enough scrapes at any usual interval.
	rateWindow = 5 * time.Minute
	// history is how long before the traces the load is looked at, for it to have varied.
	history = 6 * time.Hour
)

var scheme = lazy.Regexp(`(?i)^https?://`)

func isAddress(place string) bool { return scheme().MatchString(place) }

// A server is a Prometheus. Any part of its address but the host may be a secret, so no message has those.
type server struct {
	address *url.URL
	name    string
}

// ask adds the rates of all counters that a server has, around a period.
func (s *Set) ask(ctx context.Context, address string, around Period) error {
	const mostPoints = 1000
	u, err := url.Parse(address)
	// A password with a slash in it leaves its beginning where the host should be.
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return model.Problems{{Message: "the URL of the metrics cannot be read: " +
			"expected http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH], with any other @, and any / ? # or % " +
			"of the password, percent-encoded"}}
	}
	u.Path, _, _ = strings.Cut(u.Path, "/api/v1")
	at := server{u.JoinPath("api/v1/query_range"), u.Scheme + "://" + u.Host}
	from, to := around.From.Add(-history).Truncate(time.Minute), around.To.Add(rateWindow)
	if now := time.Now(); to.After(now) && around.From.Before(now) { // past its last scrape, a rate falls
		to = now
	}
	step := (to.Sub(from) / mostPoints).Truncate(time.Minute) + time.Minute
	found := 0
	for index, f := range families {
		for _, counter := range f.counters {
			reply, err := at.query(ctx, f.query(counter), from, to, step)
			if err != nil {
				return err
			}
			n, err := s.readReply(reply, func(_ *doc.Node, points []point) (int, Series, error) {
				for i := range points {
					points[i].at -= rateWindow.Seconds() / 2 // a rate is that of the time before it
				}
				return index, averaged(points), nil
			})
			if err != nil {
				return at.problem(strings.TrimPrefix(err.Error(), at.name+":1: "))
			}
			found += n
		}
	}
	if found == 0 {
		return at.problem(fmt.Sprintf("it has no metrics from %s to %s, around the time of the traces. "+
			"It may not keep them so long, or have none of %s",
			from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339), strings.Join(allCounters(), ", ")))
	}
	return nil
}

// client follows no redirect, which would hand the address on.
var client = http.Client{
	Timeout:       2 * time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (s server) query(ctx context.Context, query string, from, to time.Time, step time.Duration) (*doc.Node, error) {
	u, values := *s.address, s.address.Query()
	values.Set("query", query)
	values.Set("start", strconv.FormatInt(from.Unix(), 10))
	values.Set("end", strconv.FormatInt(to.Unix(), 10))
	values.Set("step", fmt.Sprint(step.Seconds()))
	u.RawQuery = values.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, s.unreachable(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, s.unreachable(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, doc.MaxBytes+1))
	if err != nil {
		return nil, s.unreachable(err)
	}
	if len(body) > doc.MaxBytes {
		return nil, s.problem(fmt.Sprintf("its reply is larger than the limit of %d MiB. "+
			"Save replies to narrower queries, and give those", doc.MaxBytes>>20))
	}
	reply, err := doc.Parse(s.name, body)
	status := reply.Get("status").String()
	if err == nil && (status == "error" || status == "success" && response.StatusCode == http.StatusOK) {
		return reply, nil
	}
	advice := "not with a reply of Prometheus. Give the address that /api/v1 follows"
	if code := response.StatusCode; code == http.StatusUnauthorized || code == http.StatusForbidden {
		advice = "wants credentials. Give them as USER:PASSWORD@ before the host"
	}
	return nil, s.problem(fmt.Sprintf("it answers %d %s, and %s",
		response.StatusCode, http.StatusText(response.StatusCode), advice))
}

func (s server) unreachable(err error) error {
	if inner, ok := errors.AsType[*net.OpError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*url.Error](err); ok { // which quotes the address
		err = inner.Err
	}
	return s.problem("cannot ask it: " + err.Error())
}

// problem blanks the secrets of the address, which a server may have repeated.
func (s server) problem(message string) error {
	const shortest = 4 // shorter ones would blank parts of words
	password, _ := s.address.User.Password()
	secrets := append(strings.Split(strings.TrimSuffix(s.address.Path, "api/v1/query_range"), "/"),
		s.address.User.Username(), password)
	for _, values := range s.address.Query() {
		secrets = append(secrets, values...)
	}
	for _, secret := range secrets {
		if len(secret) >= shortest {
			message = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(message)
		}
	}
	return model.Problems{{File: s.name, Message: message}}
}
