local abs, floor = math.abs, math.floor
local gravity, drag, height = 9.81, 0.02, 100

function mandelbrot(round)
  local inside = 0
  for row = 0, 31 do
    for column = 0, 31 do
      local cx = column / 16 - 1.5 + round / 100000
      local cy = row / 16 - 1
      local x, y, depth = 0.0, 0.0, 0
      while depth < 50 and x * x + y * y < 4 do
        x, y = x * x - y * y + cx, 2 * x * y + cy
        depth = depth + 1
      end
      inside = inside + depth
    end
  end
  return inside
end

function collatz(round)
  local steps = 0
  for start = 1, 600 do
    local n = start + round
    while n ~= 1 do
      if n % 2 == 0 then n = n / 2 else n = 3 * n + 1 end
      steps = steps + 1
    end
  end
  return steps
end

function bounce(round)
  local y, speed = height + round, drag
  for _ = 1, 40000 do
    speed = speed - (gravity + drag * speed * abs(speed)) * 0.01
    y = y + speed * 0.01
    if y < 0 then
      y = -y
      speed = -speed * 0.9 + 5
    end
  end
  return floor(y * 1000)
end
