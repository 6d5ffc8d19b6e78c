-- Writes one change, or nothing. Redis cannot roll back, so every check comes before the first write.
-- KEYS: the clock, the journal, then one table for each step.
-- ARGV: whether to journal, the entry, the version to trim before, the writer's format; then for each step its name, its
-- number of arguments, and those arguments. Checks come first, each with the head at which it is known to hold.
local CHUNK = 2000 -- unpack() takes only a few thousand values
local clock = redis.call('HMGET', KEYS[1], 'head', 'version')
local head = clock[1] or '0'

-- The last version is kept as FORMAT:VERSION, and so a release's first write shuts out every earlier release. That holds
-- for format 1 too, whose script takes the field for a number and fails on it before any write.
local format, latest = string.match(clock[2] or '', '^(%d+):(%d+)$')
if tonumber(format or 0) > tonumber(ARGV[4]) then return redis.error_reply('FENCED by format ' .. format) end

local function holds(key, first, last)
  for from = first, last, CHUNK do
    local to, names = math.min(from + CHUNK - 1, last), {}
    for at = from, to, 2 do names[#names + 1] = ARGV[at] end
    for index, value in ipairs(redis.call('HMGET', key, unpack(names))) do
      local start = ARGV[from + 2 * index - 1] -- empty for a field that must be absent
      if (not value) ~= (start == '') or (value and string.sub(value, 1, #start) ~= start) then return false end
    end
  end
  return true
end

local step, at = 3, 5
while ARGV[at] == 'EXPECT' do
  local last = at + 1 + ARGV[at + 1]
  if head ~= ARGV[at + 2] and not holds(KEYS[step], at + 3, last) then return {step - 3} end
  step, at = step + 1, last + 1
end

-- The first write is one that Redis refuses when out of memory; after it, Redis lets the script finish.
local time = redis.call('TIME')
local version = string.format('%.0f', math.max((latest or head) + 1, time[1] * 1000000 + time[2]))
redis.call('HSET', KEYS[1], 'version', ARGV[4] .. ':' .. version)

while ARGV[at] do
  local last = at + 1 + ARGV[at + 1]
  if ARGV[at] == 'UNLINK' then redis.call('UNLINK', KEYS[step]) end
  for from = at + 2, last, CHUNK do
    redis.call(ARGV[at], KEYS[step], unpack(ARGV, from, math.min(from + CHUNK - 1, last)))
  end
  step, at = step + 1, last + 1
end
if ARGV[1] == '1' then
  redis.call('XADD', KEYS[2], version .. '-0', 'previous', head, 'entry', ARGV[2])
  redis.call('HSET', KEYS[1], 'head', version)
end
if ARGV[3] ~= '0' then redis.call('XTRIM', KEYS[2], 'MINID', ARGV[3]) end
return {version, head}
