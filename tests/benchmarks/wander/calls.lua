local stats = {40, 7, 3}

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

function fibonacci(round)
  return fib(22) + round
end

local function tak(x, y, z)
  if y >= x then return z end
  return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))
end

function takeuchi(round)
  return tak(18, 12, 6) + round
end

local function bounded(x, low, high)
  if x < low then return low elseif x > high then return high end
  return x
end

local function reduced(blow, armor)
  return bounded(blow - armor, 1, 25)
end

local function healed(health, amount, most)
  return bounded(health + amount, 0, most)
end

function combat(round)
  local health, armor, total = stats[1], stats[2], stats[3]
  for blow = 0, 14999 do
    health = healed(health - reduced(blow / 500 + round, armor), 12, 100)
    total = total + health
  end
  return math.floor(total)
end
