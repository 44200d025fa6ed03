package results

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/misim/misim/cmd/misim/internal/outdir"
	"github.com/misim/misim/schemas"
)

// schemaFolder is hidden, so that import and --deploy pass over it.
const schemaFolder = ".schemas"

// An Editable is a JSON or YAML file that its user will go on to edit.
type Editable struct {
	// Name leads to it from the folder, with slashes.
	Name    string
	Content []byte
	// Schema is a name from the package schemas, or "" for a format that is not misim's.
	Schema string
}

// StageEditable stages files with a line that leads an editor to their schema, and those schemas. So an editor needs no
// network, and checks the files against the misim that wrote them.
func StageEditable(folder *outdir.Folder, files ...Editable) error {
	staged := map[string]bool{}
	for _, file := range files {
		if err := folder.WriteBytes(file.Name, file.withSchemaLine()); err != nil {
			return err
		}
		if file.Schema == "" || staged[file.Schema] {
			continue
		}
		staged[file.Schema] = true
		schema, err := schemas.FS.ReadFile(file.schemaFile())
		if err == nil {
			err = folder.WriteBytes(path.Join(schemaFolder, file.schemaFile()), schema)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Editable) schemaFile() string { return e.Schema + ".schema.json" }

func (e Editable) withSchemaLine() []byte {
	if e.Schema == "" {
		return e.Content
	}
	link := "./" + path.Join(schemaFolder, e.schemaFile())
	if depth := strings.Count(e.Name, "/"); depth > 0 {
		link = path.Join(strings.Repeat("../", depth), link)
	}
	if path.Ext(e.Name) != ".json" {
		return fmt.Appendf(nil, "# yaml-language-server: $schema=%s\n%s", link, e.Content)
	}
	// On the brace's own line, so that the lines which messages name are those of the example in the repository.
	return bytes.Replace(e.Content, []byte("{"), fmt.Appendf(nil, `{ "$schema": %q,`, link), 1)
}
