local grid = {}

function sieve(round)
  local is_prime = {}
  for i = 1, 30000 do is_prime[i] = true end
  local found = 0
  for i = 2, 29999 do
    if is_prime[i] then
      found = found + 1
      for multiple = i * i, 29999, i do is_prime[multiple] = false end
    end
  end
  return found + round
end

function insertion_sort(round)
  local items = {}
  for i = 1, 500 do items[i] = ((i - 1) * 7919 + round * 31) % 1009 end
  for i = 2, #items do
    local item, j = items[i], i
    while j > 1 and items[j - 1] > item do
      items[j] = items[j - 1]
      j = j - 1
    end
    items[j] = item
  end
  local total = 0
  for i = 1, #items do total = total + (i - 1) * items[i] end
  return total
end

function diffuse(round)
  grid = {}
  for y = 1, 48 do
    local row = {}
    for x = 1, 48 do row[x] = ((x - 1) * (y - 1) + round) % 17 end
    grid[y] = row
  end
  for _ = 1, 8 do
    for y = 2, 47 do
      for x = 2, 47 do
        grid[y][x] = (grid[y - 1][x] + grid[y + 1][x] + grid[y][x - 1] + grid[y][x + 1]) / 4
      end
    end
  end
  return math.floor(grid[25][25] * 1000)
end
