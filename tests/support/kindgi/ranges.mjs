// Reads {ranges, versions}, and writes what npm's semver makes of each range: null if it is
// invalid, else the versions that it matches.
import { readFileSync } from 'node:fs';
import semver from 'semver';

const { ranges, versions } = JSON.parse(readFileSync(0, 'utf8'));
const matches = (range) => versions.filter((version) => semver.satisfies(version, range));
console.log(JSON.stringify(ranges.map((range) => semver.validRange(range) === null
  ? null
  : { matches: matches(range), best: semver.maxSatisfying(versions, range) })));
