-- A mixed load: trees, sorting, strings, tables, closures, coroutines and arithmetic.
local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local function words(count)
  local list = {}
  for i = 1, count do
    list[i] = string.format("%s%d", string.rep(string.char(math.random(97, 122)), math.random(4)), math.random(500))
  end
  return table.concat(list, " ")
end

local function commonest(text)
  local counts, list = {}, {}
  for word in text:gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
  for word in pairs(counts) do list[#list + 1] = word end
  table.sort(list, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  return list[1]
end

local function primes(limit)
  return coroutine.wrap(function()
    local is_crossed = {}
    for n = 2, limit do
      if not is_crossed[n] then
        coroutine.yield(n)
        for multiple = n * n, limit, n do is_crossed[multiple] = true end
      end
    end
  end)
end

local function escapes(x, y)
  local a, b = 0.0, 0.0
  for step = 1, 50 do
    a, b = a * a - b * b + x, 2 * a * b + y
    if a * a + b * b > 4 then return step end
  end
  return 0
end

math.randomseed(1)
local total = 0
for _ = 1, 60 do
  total = total + size(tree(14)) + #commonest(words(12000):gsub("aa", "b"))
  for prime in primes(60000) do total = total + prime end
  for x = -2, 1, 0.03 do
    for y = -1, 1, 0.03 do total = total + escapes(x, y) end
  end
end
print(total)
