// `make(id)` returns a page's `nodes`, and a `refresh()` that is called every `seconds` and after each action.
// A page with a draft also has `hasUnsaved()`.

import { changes } from "./changes.js";
import { deadLetters } from "./dead-letters.js";
import { experiments } from "./experiments.js";
import { models } from "./models.js";
import { overview } from "./overview.js";
import { placements } from "./placements.js";
import { playground } from "./playground.js";
import { readers } from "./readers.js";
import { reference } from "./reference.js";
import { results } from "./results.js";
import { rules } from "./rules.js";
import { stories } from "./stories.js";

export const PAGES = [
  { name: "stories", title: "Stories", role: "editor", make: stories, seconds: 5 },
  { name: "rules", title: "Rules", role: "editor", make: rules, seconds: 3 },
  { name: "placements", title: "Placements", role: "editor", make: placements, seconds: 5 },
  { name: "results", title: "Results", role: "editor", make: results, seconds: 10 },
  { name: "experiments", title: "Experiments", role: "editor", make: experiments, seconds: 3 },
  { name: "changes", title: "Changes", role: "editor", make: changes, seconds: 3 },
  { name: "overview", title: "Overview", role: "admin", make: overview, seconds: 1 },
  { name: "readers", title: "Readers", role: "admin", make: readers, seconds: 2 },
  { name: "playground", title: "Playground", role: "admin", make: playground, seconds: 2 },
  { name: "models", title: "Models", role: "admin", make: models, seconds: 2 },
  { name: "dead-letters", title: "Dead letters", role: "admin", make: deadLetters, seconds: 5 },
  { name: "api", title: "API", role: "anyone", make: reference, seconds: 5 },
];
